import { useApi } from '@backstage/core-plugin-api';
import { Alert, Button, Dialog, DialogBody, DialogFooter, DialogHeader } from '@backstage/ui';
import type { Launch } from '@slipway/core/browser';
import { type FormEvent, type ReactElement, useId, useState } from 'react';
import { slipwayApiRef } from '../api/client.ts';
import { problemOf } from '../api/problem.ts';
import { DEFAULT_LIFETIME, type Draft, requestOf } from './draft.ts';
import { LaunchFields } from './fields.tsx';
import { LaunchProgress } from './progress.tsx';

/** A long form scrolls, and a refusal comes at its end. */
function bringIntoView(element: HTMLElement | null): void {
  element?.scrollIntoView({ block: 'nearest' });
}

export function LaunchDialog({ entityRef, onClose }: { entityRef?: string; onClose: () => void }): ReactElement {
  const client = useApi(slipwayApiRef);
  const formId = useId();
  const [draft, setDraft] = useState<Draft>({
    entityRef: entityRef ?? '',
    ref: '',
    name: '',
    ttl: DEFAULT_LIFETIME,
    variables: [],
  });
  const [{ isPending, failure, launch }, setState] = useState<{
    isPending?: boolean;
    failure?: string;
    launch?: Launch;
  }>({});

  async function submit(event: FormEvent): Promise<void> {
    event.preventDefault();
    if (isPending) return;
    setState({ isPending: true });
    try {
      setState({ launch: await client.call('POST /launches', { body: requestOf(draft) }) });
    } catch (error) {
      setState({ failure: problemOf(error).message });
    }
  }

  return (
    <Dialog isOpen isDismissable={false} onOpenChange={onClose} width={560} className="slipway">
      <DialogHeader>Launch an environment</DialogHeader>
      {launch ? (
        <LaunchProgress started={launch} onEdit={() => setState({})} onClose={onClose} />
      ) : (
        <>
          <DialogBody>
            <form id={formId} className="slipway-stack" onSubmit={(event) => void submit(event)}>
              <LaunchFields
                draft={draft}
                hasComponent={!entityRef}
                onChange={(change) => setDraft({ ...draft, ...change })}
              />
              {failure && (
                <div key={failure} ref={bringIntoView}>
                  <Alert role="alert" status="danger" icon title="Could not launch" description={failure} />
                </div>
              )}
            </form>
          </DialogBody>
          <DialogFooter>
            <Button variant="secondary" onPress={onClose}>
              Cancel
            </Button>
            <Button type="submit" form={formId} isPending={isPending} isDisabled={!draft.entityRef}>
              Launch
            </Button>
          </DialogFooter>
        </>
      )}
    </Dialog>
  );
}
