import { Alert, Button, Text } from '@backstage/ui';
import type { PortalEnvironment } from '@slipway/core/browser';
import type { ReactElement } from 'react';
import { DiagnosisPanel } from '../display/diagnosis.tsx';

interface Props {
  environment: PortalEnvironment;
  onLogs: (engine?: string) => void;
}

/** What is wrong with an environment, which comes before all else on its page. */
export function Trouble({
  environment: { status, lastDeploy, diagnosis, heldBy, can },
  onLogs,
}: Props): ReactElement | null {
  if (status === 'terminating') {
    const description = heldBy?.length ? `It is held by: ${heldBy.join('; ')}` : undefined;
    return <Alert role="status" isPending title="It is being deleted" description={description} />;
  }
  if (!diagnosis) return null;
  return (
    <DiagnosisPanel diagnosis={diagnosis} tone={status === 'failed' ? 'bad' : 'warning'}>
      {(status === 'rolled-back' || lastDeploy === 'rolled-back') && (
        <Text as="p">
          The last update failed, so the revision before it is still {status === 'sleeping' ? 'in place' : 'running'}.
        </Text>
      )}
      {(status === 'failed' || status === 'degraded') && diagnosis.engine && can.logs && (
        <div>
          <Button variant="secondary" onPress={() => onLogs(diagnosis.engine)}>
            See the logs of {diagnosis.engine}
          </Button>
        </div>
      )}
    </DiagnosisPanel>
  );
}
