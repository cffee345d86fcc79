import { useApi } from '@backstage/core-plugin-api';
import { Button, Dialog, DialogBody, DialogFooter, DialogHeader } from '@backstage/ui';
import type { Launch, LaunchForm, LaunchRequest } from '@slipway/core/browser';
import { type FormEvent, type ReactElement, useId, useState } from 'react';
import { slipwayApiRef } from '../api/client.ts';
import { type Problem, problemOf } from '../api/problem.ts';
import { ProblemAlert } from '../display/problem.tsx';
import { type Draft, draftOf, hasOwnValues, requestOf, subjectOf } from './draft.ts';
import { LaunchFields } from './fields.tsx';
import { useOffer } from './offer.ts';
import { LaunchProgress } from './progress.tsx';

interface Props {
  request: Partial<LaunchRequest>;
  onClose: () => void;
}

export function LaunchDialog({ request, onClose }: Props): ReactElement {
  const [draft, setDraft] = useState(() => draftOf(request));
  const [launch, setLaunch] = useState<Launch>();
  return (
    <Dialog isOpen isDismissable={false} onOpenChange={onClose} width={600} className="slipway">
      <DialogHeader>Launch an environment</DialogHeader>
      {launch ? (
        <LaunchProgress started={launch} onEdit={() => setLaunch(undefined)} onClose={onClose} />
      ) : (
        <Form
          draft={draft}
          hasComponent={!request.entityRef}
          onChange={setDraft}
          onLaunched={setLaunch}
          onClose={onClose}
        />
      )}
    </Dialog>
  );
}

interface FormProps {
  draft: Draft;
  hasComponent: boolean;
  onChange: (draft: Draft) => void;
  onLaunched: (launch: Launch) => void;
  onClose: () => void;
}

function Form({ draft, hasComponent, onChange, onLaunched, onClose }: FormProps): ReactElement {
  const client = useApi(slipwayApiRef);
  const formId = useId();
  const offer = useOffer(subjectOf(draft));
  const [{ isPending, refusal }, setState] = useState<{ isPending?: boolean; refusal?: Problem }>({});

  /** Typed values go together with the last ones of this very environment, not of the one that was on show before. */
  async function currentForm(): Promise<LaunchForm | undefined> {
    if (offer.isCurrent && !offer.error) return offer.form;
    return hasOwnValues(draft) ? client.call('GET /launch-form', { query: subjectOf(draft) }) : undefined;
  }

  async function submit(event: FormEvent): Promise<void> {
    event.preventDefault();
    if (isPending) return;
    setState({ isPending: true });
    try {
      onLaunched(await client.call('POST /launches', { body: requestOf(draft, await currentForm()) }));
    } catch (error) {
      setState({ refusal: problemOf(error) });
    }
  }

  function change(changed: Partial<Draft>): void {
    onChange({ ...draft, ...changed });
    setState({ isPending });
  }

  return (
    <>
      <DialogBody>
        <form id={formId} className="slipway-stack" onSubmit={(event) => void submit(event)}>
          <LaunchFields draft={draft} offer={offer} refusal={refusal} hasComponent={hasComponent} onChange={change} />
        </form>
      </DialogBody>
      {/* Outside the body, which scrolls when there are many variables. */}
      {refusal && (
        <div className="slipway-refusal">
          <ProblemAlert title="Could not launch" problem={refusal} />
        </div>
      )}
      <DialogFooter>
        <Button variant="secondary" onPress={onClose}>
          Cancel
        </Button>
        <Button type="submit" form={formId} isPending={isPending} isDisabled={!draft.entityRef}>
          Launch
        </Button>
      </DialogFooter>
    </>
  );
}
