import { useRouteRef } from '@backstage/core-plugin-api';
import { ButtonLink, Text } from '@backstage/ui';
import { RiExternalLinkLine } from '@remixicon/react';
import { listedNameOf, type Removal } from '@slipway/core/browser';
import type { ReactElement } from 'react';
import type { Address } from '../api/client.ts';
import { useRemoval } from '../api/queries.ts';
import { DiagnosisPanel } from '../display/diagnosis.tsx';
import { Empty, Loading } from '../display/states.tsx';
import { Age } from '../display/time.tsx';
import { isWebAddress } from '../display/wording.ts';
import { rootRouteRef } from '../routes.ts';

const ENDINGS: Record<Removal['reason'], (name: string) => string> = {
  failed: (name) => `The first deploy of ${name} failed`,
  expired: (name) => `${name} has expired`,
  deleted: (name) => `${name} was deleted`,
};

/** The page of an environment that does not exist: what became of it, if the portal saw that. */
export function Gone({ address }: { address: Address }): ReactElement {
  const root = useRouteRef(rootRouteRef);
  const { data: removal, error } = useRemoval(address);
  if (!removal && !error) return <Loading what="the environment" />;
  if (!removal) {
    return (
      <Empty title="There is no such environment" action={<ButtonLink href={root()}>See all environments</ButtonLink>}>
        If a pull request's first deploy failed, nothing was kept: Slipway's comment on the pull request and the
        workflow's log say why. Otherwise it has expired or been deleted, or its pull request was closed. A new push or
        launch makes it again.
      </Empty>
    );
  }
  const { at, reason, environment } = removal;
  const { identity, commit, diagnosis } = environment;
  const actions = (
    <div className="slipway-row">
      {identity.pr && isWebAddress(commit.url) && (
        <ButtonLink
          href={commit.url}
          target="_blank"
          rel="noopener noreferrer"
          iconEnd={<RiExternalLinkLine aria-hidden />}
        >
          Open the pull request
        </ButtonLink>
      )}
      <ButtonLink variant="secondary" href={root()}>
        See all environments
      </ButtonLink>
    </div>
  );
  return (
    <div className="slipway-stack">
      <Text as="h2" variant="title-small" weight="bold">
        {ENDINGS[reason](listedNameOf(identity))}
      </Text>
      <Text as="p">
        It was removed <Age since={at} suffix=" ago" />.{' '}
        {reason === 'failed' && identity.pr && "Slipway's comment on the pull request and the workflow's log say why. "}
        {identity.pr ? 'A push to the open pull request' : 'A new launch or deploy'} makes it again.
      </Text>
      {reason === 'failed' && diagnosis && <DiagnosisPanel diagnosis={diagnosis} />}
      {actions}
    </div>
  );
}
