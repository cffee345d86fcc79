import { useApi } from '@backstage/core-plugin-api';
import { Select, Text, TextField, type TextFieldProps } from '@backstage/ui';
import type { LaunchForm } from '@slipway/core/browser';
import type { ReactElement } from 'react';
import useSWR from 'swr';
import { slipwayApiRef } from '../api/client.ts';
import { type Problem, problemOf } from '../api/problem.ts';
import { DURATIONS } from '../display/durations.ts';
import { EnvironmentLink } from '../display/links.tsx';
import { countOf, spanOf } from '../display/wording.ts';
import { ComponentField } from './component.tsx';
import { DEFAULT_LIFETIME, type Draft } from './draft.ts';
import type { Offer } from './offer.ts';
import { VariableFields } from './variables.tsx';

const LIFETIMES = [{ id: DEFAULT_LIFETIME, label: "The repository's default" }, ...DURATIONS];

interface Props {
  draft: Draft;
  offer: Offer;
  refusal?: Problem;
  hasComponent: boolean;
  onChange: (change: Partial<Draft>) => void;
}

export function LaunchFields({ draft, offer, refusal, hasComponent, onChange }: Props): ReactElement {
  const client = useApi(slipwayApiRef);
  // Without the options, a launch goes to the default cluster, and tells of any fault itself.
  const { data: options } = useSWR(['slipway', 'launch-options'], () => client.call('GET /launch-options'));
  const form = draft.entityRef ? offer.form : undefined;
  const isPinned = form?.existing?.pinned;
  // With the browser's own validation, a marked field would keep the form from being sent again.
  const mark = (field: string): TextFieldProps => ({ isInvalid: refusal?.field === field, validationBehavior: 'aria' });
  return (
    <>
      {hasComponent && <ComponentField value={draft.entityRef} onChange={(entityRef) => onChange({ entityRef })} />}
      <TextField
        label="Branch, tag or commit"
        placeholder="The default branch"
        autoFocus={!hasComponent}
        value={draft.ref}
        onChange={(ref) => onChange({ ref })}
        {...mark('ref')}
      />
      <div className="slipway-fields">
        <TextField
          label="Name"
          placeholder="The same as the branch"
          value={draft.name}
          onChange={(name) => onChange({ name })}
          {...mark('name')}
        />
        <Select
          label="Lifetime"
          options={isPinned ? [{ id: DEFAULT_LIFETIME, label: 'Pinned' }] : LIFETIMES}
          isDisabled={isPinned}
          value={isPinned ? DEFAULT_LIFETIME : draft.ttl}
          onChange={(ttl) => onChange({ ttl: String(ttl) })}
        />
      </div>
      {options && options.clusters.length > 1 && (
        <Select
          label="Cluster"
          options={options.clusters.map((name) => ({ id: name, label: name }))}
          value={draft.cluster ?? options.clusters[0]}
          onChange={(cluster) => onChange({ cluster: String(cluster) })}
        />
      )}
      <Text as="p" role="status" variant="body-small" color="secondary">
        {draft.entityRef && !refusal && <Outlook offer={offer} />}
        {options && !form?.existing && ` You can own ${countOf(options.maxPerUser, 'environment')} on a cluster.`}
      </Text>
      <VariableFields draft={draft} offered={form?.variables ?? []} onChange={onChange} />
    </>
  );
}

/** What pressing Launch would do. */
function Outlook({ offer: { form, error, isCurrent } }: { offer: Offer }): ReactElement {
  if (!isCurrent) return <>Reading the repository…</>;
  if (error || !form || form.problem) {
    return <span className="slipway-lines slipway-warning">{error ? problemOf(error).message : form?.problem}</span>;
  }
  if (!form.existing) return <>This creates {form.identity.name}.</>;
  return (
    <>
      This updates <EnvironmentLink address={form}>{form.identity.name}</EnvironmentLink>, {lifetimeOf(form.existing)}
    </>
  );
}

function lifetimeOf({ expiresAt }: NonNullable<LaunchForm['existing']>): string {
  if (!expiresAt) return 'which is pinned. To give it a lifetime, unpin it on its page.';
  return `which has ${spanOf(Date.parse(expiresAt) - Date.now())} left. A lifetime that you choose replaces that.`;
}
