import { useApi } from '@backstage/core-plugin-api';
import type {
  ClusterEvent,
  EnvironmentPage,
  Launch,
  ListQuery,
  PortalEnvironmentDetail,
  Removal,
} from '@slipway/core/browser';
import { useEffect } from 'react';
import useSWR, { type SWRConfiguration } from 'swr';
import { type Address, slipwayApiRef } from './client.ts';
import { pause } from './pause.ts';
import { isRefusal } from './problem.ts';
import { useIsVisible } from './visibility.ts';

const REFRESH_GAP = 400;

/** With both `data` and `error`, the data is the last that could be fetched. */
export interface Live<Data> {
  data?: Data;
  error?: unknown;
  isLoading: boolean;
  retry: () => void;
}

export function useEnvironments(query: ListQuery): Live<EnvironmentPage> {
  const client = useApi(slipwayApiRef);
  return useLive(['list', query], () => client.call('GET /environments', { query }), { keepPreviousData: true });
}

export function useEnvironment(params: Address): Live<PortalEnvironmentDetail> {
  const client = useApi(slipwayApiRef);
  const fetch = (): Promise<PortalEnvironmentDetail> => client.call('GET /environments/:cluster/:name', { params });
  return useLive(['detail', params], fetch, { refreshInterval: detailInterval }, params);
}

/** What became of an environment that is gone. The backend answers 404 if it did not see it go. */
export function useRemoval(params: Address): Live<Removal> {
  const client = useApi(slipwayApiRef);
  const fetch = (): Promise<Removal> => client.call('GET /environments/:cluster/:name/removal', { params });
  return useLive(['removal', params], fetch, {}, params);
}

export function useEvents(params: Address): Live<{ items: ClusterEvent[] }> {
  const client = useApi(slipwayApiRef);
  const fetch = (): Promise<{ items: ClusterEvent[] }> =>
    client.call('GET /environments/:cluster/:name/events', { params });
  return useLive(['events', params], fetch, { refreshInterval: 5000 }, params);
}

/** The user's launches that are running or have failed. The feed tells nothing of one that never reaches a cluster. */
export function useLaunches(): Live<{ items: Launch[] }> {
  const client = useApi(slipwayApiRef);
  return useLive(['launches'], () => client.call('GET /launches'), { refreshInterval: 3000 });
}

/** The feed tells of the environment's record, but not of its pods or its counters. */
function detailInterval(environment?: PortalEnvironmentDetail): number {
  return environment?.status === 'deploying' ? 1500 : 5000;
}

/** Fetches again whenever the feed announces a change: to the environment at `address`, or else to any. */
function useLive<Data>(
  key: unknown[],
  fetch: () => Promise<Data>,
  options: SWRConfiguration<Data>,
  address?: Address,
): Live<Data> {
  const { changes } = useApi(slipwayApiRef);
  const isVisible = useIsVisible();
  const { data, error, isLoading, mutate } = useSWR<Data, unknown>(['slipway', ...key], fetch, {
    dedupingInterval: 0,
    errorRetryInterval: 1000,
    revalidateOnFocus: false,
    shouldRetryOnError: (cause: unknown) => !isRefusal(cause),
    ...options,
  });
  const { cluster, name } = address ?? {};

  useEffect(() => {
    if (!isVisible) return undefined;
    let isStale = false;
    let isFetching = false;
    const unsubscribe = changes.subscribe((event) => {
      if (name && event.type === 'change' && (event.name !== name || event.cluster !== cluster)) return;
      isStale = true;
      if (!isFetching) void catchUp();
    });
    // One request at a time: SWR drops a reply that a later request has overtaken, so a burst would show nothing.
    async function catchUp(): Promise<void> {
      isFetching = true;
      while (isStale) {
        isStale = false;
        await mutate();
        await pause(REFRESH_GAP);
      }
      isFetching = false;
    }
    return () => {
      isStale = false;
      unsubscribe();
    };
  }, [changes, isVisible, mutate, cluster, name]);

  return { data: isRefusal(error) ? undefined : data, error, isLoading, retry: () => void mutate() };
}
