import { useApi } from '@backstage/core-plugin-api';
import { Button, Dialog, DialogBody, DialogFooter, DialogHeader, Select, Text } from '@backstage/ui';
import { RiShareLine } from '@remixicon/react';
import { type ReactElement, useState } from 'react';
import { type Address, slipwayApiRef } from '../api/client.ts';
import { type Problem, problemOf } from '../api/problem.ts';
import { Copyable } from '../display/copyable.tsx';
import { DURATIONS } from '../display/durations.ts';
import { ProblemAlert } from '../display/problem.tsx';
import { Moment } from '../display/time.tsx';

export function Share({ address }: { address: Address }): ReactElement {
  const [isOpen, setOpen] = useState(false);
  return (
    <>
      <Button variant="secondary" iconStart={<RiShareLine aria-hidden />} onPress={() => setOpen(true)}>
        Share
      </Button>
      {isOpen && <GuestLinkDialog address={address} onClose={() => setOpen(false)} />}
    </>
  );
}

interface State {
  isPending?: boolean;
  link?: { url: string; expiresAt: string };
  problem?: Problem;
}

function GuestLinkDialog({ address, onClose }: { address: Address; onClose: () => void }): ReactElement {
  const client = useApi(slipwayApiRef);
  const [duration, setDuration] = useState('1d');
  const [{ isPending, link, problem }, setState] = useState<State>({});

  function make(): void {
    setState({ isPending: true });
    client.call('POST /environments/:cluster/:name/link', { params: address, body: { duration } }).then(
      (made) => setState({ link: made }),
      (error: unknown) => setState({ problem: problemOf(error) }),
    );
  }

  return (
    <Dialog isOpen onOpenChange={onClose} width={520} className="slipway">
      <DialogHeader>Share with a guest</DialogHeader>
      <DialogBody>
        <div className="slipway-stack">
          <Text as="p">Anyone who has the link can use this environment until the link expires, with no account.</Text>
          <Select
            label="The link lasts"
            options={DURATIONS}
            value={duration}
            onChange={(key) => setDuration(String(key))}
          />
          {problem && <ProblemAlert title="Could not make a link" problem={problem} />}
          {link && (
            <div role="status" className="slipway-guest-link">
              <Copyable what="the guest link" text={link.url} href={link.url} />
              <p className="slipway-quiet">
                It expires on <Moment at={link.expiresAt} />.
              </p>
            </div>
          )}
        </div>
      </DialogBody>
      <DialogFooter>
        <Button variant="secondary" onPress={onClose}>
          Close
        </Button>
        <Button isPending={isPending} onPress={make}>
          Make a link
        </Button>
      </DialogFooter>
    </Dialog>
  );
}
