import { Alert, Button } from '@backstage/ui';
import type { ReactElement } from 'react';
import { type Problem, problemOf } from '../api/problem.ts';
import type { Live } from '../api/queries.ts';
import { EnvironmentLink } from './links.tsx';
import { splitAt } from './wording.ts';

interface Props {
  title: string;
  problem: Problem;
  status?: 'warning' | 'danger';
  onRetry?: () => void;
}

export function ProblemAlert({ title, problem, status = 'danger', onRetry }: Props): ReactElement {
  // Backstage shows its sign-in page when it starts without a session, and stays at the same address.
  const next =
    problem.status === 401
      ? { label: 'Sign in again', take: () => window.location.reload() }
      : onRetry && { label: 'Try again', take: onRetry };
  return (
    <Alert
      role="alert"
      icon
      status={status}
      title={title}
      description={<ProblemMessage problem={problem} />}
      customActions={
        next && (
          <Button variant="secondary" onPress={next.take}>
            {next.label}
          </Button>
        )
      }
    />
  );
}

/** Why `what` could not be fetched, or brought up to date. Nothing when it could. */
export function FetchProblem({ what, live }: { what: string; live: Live<unknown> }): ReactElement | null {
  if (!live.error) return null;
  const problem = problemOf(live.error);
  const isBarred = problem.status === 403;
  return (
    <ProblemAlert
      title={isBarred ? `You may not see ${what}` : `Could not ${live.data ? 'update' : 'load'} ${what}`}
      problem={problem}
      status={live.data || isBarred ? 'warning' : 'danger'}
      onRetry={live.retry}
    />
  );
}

/** Each environment that the message names is a link to its page. */
function ProblemMessage({ problem: { message, environments = [] } }: { problem: Problem }): ReactElement {
  const parts = splitAt(message, ...environments.map(({ label }) => label));
  return (
    <span className="slipway-lines">
      {parts.map((part, index) => {
        const address = environments.find(({ label }) => label === part);
        return address ? (
          <EnvironmentLink key={index} address={address}>
            {part}
          </EnvironmentLink>
        ) : (
          part
        );
      })}
    </span>
  );
}
