import { useRouteRef } from '@backstage/core-plugin-api';
import { Button, ButtonLink, Menu, MenuItem, MenuTrigger } from '@backstage/ui';
import {
  RiArrowDownSLine,
  RiDeleteBinLine,
  RiDownloadLine,
  RiExternalLinkLine,
  RiMoonLine,
  RiPushpin2Line,
  RiSunLine,
  RiUnpinLine,
} from '@remixicon/react';
import { isGated, isServing, type PortalEnvironmentDetail } from '@slipway/core/browser';
import { type ReactElement, useState } from 'react';
import { useNavigate } from 'react-router-dom';
import { DURATIONS } from '../display/durations.ts';
import { mainUrlOf } from '../display/wording.ts';
import { LaunchButton } from '../launch/button.tsx';
import { rootRouteRef } from '../routes.ts';
import type { Actor } from './act.ts';
import { Confirm } from './confirm.tsx';
import { DeleteDialog } from './delete.tsx';
import { download } from './download.ts';
import { Reset } from './reset.tsx';
import { Share } from './share.tsx';

interface Props {
  environment: PortalEnvironmentDetail;
  actor: Actor;
}

export function ActionBar({ environment, actor }: Props): ReactElement {
  const navigate = useNavigate();
  const root = useRouteRef(rootRouteRef);
  const [isDeleting, setDeleting] = useState(false);
  const { can, status, name, gate } = environment;
  const url = mainUrlOf(environment);
  const answers = isServing(status) || status === 'degraded' || (status === 'sleeping' && gate?.wakesOnRequest);

  function saveDump(): void {
    actor.act('make a dump', async (client) => {
      download(await client.file('GET /environments/:cluster/:name/dump', { params: environment }), `${name}.tar.gz`);
    });
  }

  return (
    <div className="slipway-row" role="group" aria-label="Actions">
      {url && answers && (
        <ButtonLink href={url} target="_blank" rel="noopener noreferrer" iconEnd={<RiExternalLinkLine aria-hidden />}>
          Open
        </ButtonLink>
      )}
      {environment.relaunch && status !== 'terminating' && (
        <LaunchButton request={environment.relaunch} variant="secondary">
          Update
        </LaunchButton>
      )}
      {can.manage && status !== 'terminating' && (
        <>
          {Object.values(environment.endpoints).some(isGated) && <Share address={environment} />}
          <SleepOrWake environment={environment} actor={actor} />
          <Lifetime environment={environment} actor={actor} />
          <Reset environment={environment} actor={actor} />
        </>
      )}
      {can.logs && (
        <Button
          variant="secondary"
          iconStart={<RiDownloadLine aria-hidden />}
          isPending={actor.pending === 'make a dump'}
          onPress={saveDump}
        >
          Dump
        </Button>
      )}
      {can.delete && status !== 'terminating' && (
        <Button
          variant="secondary"
          destructive
          iconStart={<RiDeleteBinLine aria-hidden />}
          onPress={() => setDeleting(true)}
        >
          Delete
        </Button>
      )}
      {isDeleting && (
        <DeleteDialog
          environments={[environment]}
          onClose={() => setDeleting(false)}
          onDeleted={() => navigate(root())}
        />
      )}
    </div>
  );
}

/** One button for both, so that it keeps the focus. */
function SleepOrWake({ environment: params, actor: { act, pending } }: Props): ReactElement {
  const [isAsking, setAsking] = useState(false);
  const isAsleep = params.status === 'sleeping';
  const wakesOnRequest = params.gate?.wakesOnRequest;

  function sleep(): void {
    setAsking(false);
    act('put it to sleep', (client) => client.call('POST /environments/:cluster/:name/sleep', { params }));
  }

  function wake(): void {
    act('wake it', (client) => client.call('POST /environments/:cluster/:name/wake', { params }));
  }

  return (
    <>
      <Button
        variant={isAsleep && !wakesOnRequest ? 'primary' : 'secondary'}
        iconStart={isAsleep ? <RiSunLine aria-hidden /> : <RiMoonLine aria-hidden />}
        isPending={pending === 'put it to sleep' || pending === 'wake it'}
        isDisabled={params.status === 'deploying'}
        onPress={isAsleep ? wake : () => setAsking(true)}
      >
        {isAsleep ? 'Wake' : 'Sleep'}
      </Button>
      {isAsking && (
        <Confirm title="Put it to sleep?" verb="Sleep" onConfirm={sleep} onClose={() => setAsking(false)}>
          Its engines stop,{' '}
          {wakesOnRequest ? 'until somebody opens one of its URLs' : "and its URLs don't answer until it is woken"}.
          Data on volumes is kept; what is only in memory is lost.
        </Confirm>
      )}
    </>
  );
}

function Lifetime({ environment: params, actor: { act, pending } }: Props): ReactElement {
  const { pinned } = params;

  function extend(duration: string): void {
    act('extend it', (client) =>
      client.call('POST /environments/:cluster/:name/extend', { params, body: { duration } }),
    );
  }

  function togglePin(): void {
    const body = { pinned: !pinned };
    act('change its pin', (client) => client.call('POST /environments/:cluster/:name/pin', { params, body }));
  }

  return (
    <>
      <MenuTrigger>
        <Button
          variant="secondary"
          iconEnd={<RiArrowDownSLine aria-hidden />}
          isDisabled={pinned}
          isPending={pending === 'extend it'}
        >
          Extend
        </Button>
        <Menu>
          {DURATIONS.map(({ id: duration, label }) => (
            <MenuItem key={duration} onAction={() => extend(duration)}>{`By ${label}`}</MenuItem>
          ))}
        </Menu>
      </MenuTrigger>
      <Button
        variant="secondary"
        iconStart={pinned ? <RiUnpinLine aria-hidden /> : <RiPushpin2Line aria-hidden />}
        isPending={pending === 'change its pin'}
        onPress={togglePin}
      >
        {pinned ? 'Unpin' : 'Pin'}
      </Button>
    </>
  );
}
