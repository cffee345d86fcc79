import { useApi } from '@backstage/core-plugin-api';
import { useState } from 'react';
import { type Address, type SlipwayClient, slipwayApiRef } from '../api/client.ts';
import { type Problem, problemOf } from '../api/problem.ts';

export interface Actor {
  /** The verb of the action under way. */
  pending?: string;
  failure?: { verb: string; problem: Problem };
  act: (verb: string, action: (client: SlipwayClient) => Promise<unknown>) => void;
}

/** Runs the actions on one environment, and keeps the last failure to show. */
export function useActor({ cluster, name }: Address): Actor {
  const client = useApi(slipwayApiRef);
  const [state, setState] = useState<Omit<Actor, 'act'>>({});
  return {
    ...state,
    act(verb, action) {
      setState({ pending: verb });
      action(client)
        .then(
          () => setState({}),
          (error: unknown) => setState({ failure: { verb, problem: problemOf(error) } }),
        )
        .finally(() => client.changes.announce({ type: 'change', cluster, name, deleted: false }));
    },
  };
}
