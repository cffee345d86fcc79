import { Button, Text } from '@backstage/ui';
import { RiRestartLine } from '@remixicon/react';
import type { PortalEnvironmentDetail } from '@slipway/core/browser';
import { type ReactElement, useState } from 'react';
import { Choice } from '../display/choice.tsx';
import type { Actor } from './act.ts';
import { Confirm } from './confirm.tsx';

export function Reset({ environment, actor }: { environment: PortalEnvironmentDetail; actor: Actor }): ReactElement {
  const [isAsking, setAsking] = useState(false);
  const [engine, setEngine] = useState<string>();
  const holders = environment.engines.filter(({ hasVolumes }) => hasVolumes).map(({ name }) => name);
  const base = environment.data?.copy?.base;

  function reset(): void {
    setAsking(false);
    actor.act('reset it', (client) =>
      client.call('POST /environments/:cluster/:name/reset', { params: environment, body: { engine } }),
    );
  }

  return (
    <>
      <Button
        variant="secondary"
        iconStart={<RiRestartLine aria-hidden />}
        isPending={actor.pending === 'reset it'}
        isDisabled={environment.status === 'deploying'}
        onPress={() => setAsking(true)}
      >
        Reset
      </Button>
      {isAsking && (
        <Confirm title="Reset its data?" verb="Reset" onConfirm={reset} onClose={() => setAsking(false)}>
          {holders.length > 1 && (
            <div>
              <Choice label="Whose data" all="All engines" names={holders} value={engine} onChange={setEngine} />
            </div>
          )}
          <Text as="p">
            {engine ? `The volumes of ${engine}` : 'Its databases and other volumes'}{' '}
            {base ? `become a new copy of ${base}` : 'return to their first state'}, and the jobs run again. What was
            entered since is lost for good. The commit and the URLs stay.
          </Text>
        </Confirm>
      )}
    </>
  );
}
