import { useApi } from '@backstage/core-plugin-api';
import { Button } from '@backstage/ui';
import type { Launch } from '@slipway/core/browser';
import { type ReactElement, useState } from 'react';
import { slipwayApiRef } from '../api/client.ts';

/** Stays pending until the launch has ended, which can take a rollback. */
export function CancelLaunch({ launch }: { launch: Launch }): ReactElement {
  const client = useApi(slipwayApiRef);
  const [state, setState] = useState<'pending' | 'failed'>();

  function cancel(): void {
    setState('pending');
    client.call('POST /launches/:id/cancel', { params: launch }).catch(() => setState('failed'));
  }

  return (
    <Button variant="secondary" isPending={state === 'pending'} onPress={cancel}>
      {state === 'failed' ? 'Could not stop it. Try again' : 'Stop the launch'}
    </Button>
  );
}
