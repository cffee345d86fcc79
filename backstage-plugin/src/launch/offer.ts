import { useApi } from '@backstage/core-plugin-api';
import type { LaunchForm, LaunchFormQuery } from '@slipway/core/browser';
import { useId } from 'react';
import useSWR from 'swr';
import { useDebounce } from 'use-debounce';
import { slipwayApiRef } from '../api/client.ts';

/** Each request reads the repository from GitHub, so none is made for half a branch's name. */
const TYPING_PAUSE = 500;

/** What the backend offers for a launch. */
export interface Offer {
  /** The last that came. It stays on show while the next is on its way, or could not be had. */
  form?: LaunchForm;
  /** Whether `error`, or else `form`, answers what the fields hold now. */
  isCurrent: boolean;
  error?: unknown;
}

export function useOffer(subject: LaunchFormQuery): Offer {
  const client = useApi(slipwayApiRef);
  const [{ ref, name }] = useDebounce(subject, TYPING_PAUSE, { equalityFn: hasSameText });
  const query = { ...subject, ref, name };
  // The key is this dialog's own: an earlier dialog's reply has the values from before its launch.
  const dialog = useId();
  const { data, error, isLoading } = useSWR<LaunchForm, unknown>(
    subject.entityRef ? ['slipway', 'launch-form', dialog, query] : null,
    () => client.call('GET /launch-form', { query }),
    { keepPreviousData: true, revalidateOnFocus: false, shouldRetryOnError: false },
  );
  return { form: data, error, isCurrent: !isLoading && hasSameText(query, subject) };
}

function hasSameText(a: LaunchFormQuery, b: LaunchFormQuery): boolean {
  return a.ref === b.ref && a.name === b.name;
}
