import { describeDataOrigin, describeDiagnosis, type Environment, type EnvironmentDetail } from '@slipway/core';
import prettyMs from 'pretty-ms';
import { columns, printable } from './text.ts';

export function timeLeft({ expiresAt }: Environment): string {
  if (!expiresAt) return 'pinned';
  const left = Date.parse(expiresAt) - Date.now();
  return left > 0 ? span(left) : 'expired';
}

export function span(milliseconds: number): string {
  const unit = milliseconds < 60_000 ? 1_000 : 60_000;
  return prettyMs(Math.max(1, Math.round(milliseconds / unit)) * unit, { unitCount: 2 });
}

/** Its status, its expiry and its endpoints. */
export function describeEnvironment(environment: Environment): string {
  const { name, status, expiresAt, endpoints } = environment;
  const left = timeLeft(environment);
  const expiry = !expiresAt ? 'is pinned' : left === 'expired' ? 'has expired' : `expires in ${left}`;
  const rows = Object.entries(endpoints).flatMap(([endpoint, { url, command, unchecked }]) => [
    [endpoint, url],
    ...(command ? [['', command]] : []),
    ...(unchecked ? [['', `Not checked: ${unchecked}`]] : []),
  ]);
  return printable(`${name} is ${status}, and ${expiry}.\n${columns(rows, '  ')}`.trimEnd());
}

function describeSleep({ sleepAfter, staysAwake, usedAt }: NonNullable<Environment['gate']>): string {
  const rule = sleepAfter ? `After ${sleepAfter} without use.` : `It stays awake. ${staysAwake}`;
  return usedAt ? `${rule} Last used ${span(Date.now() - Date.parse(usedAt))} ago.` : rule;
}

export function describeDetail(detail: EnvironmentDetail): string {
  const { identity, commit, owner, namespace, engines, counters, diagnosis, heldBy = [] } = detail;
  const facts = Object.entries({
    Repository: identity.repo + (identity.pr ? `#${identity.pr}` : ''),
    Commit: [commit.sha?.slice(0, 7), commit.branch, commit.title].filter(Boolean).join('  ').replace(/\s/g, ' '),
    Owner: owner,
    Namespace: namespace,
    Sleep: detail.gate && describeSleep(detail.gate),
    Data: detail.data && describeDataOrigin(detail.data),
  }).flatMap(([key, value]) => (value ? [[key, value]] : []));
  const engineRows = engines.map(({ name, kind, state, detail: why, replicas, restarts, image }) => [
    name,
    kind,
    why ? `${state} (${why})` : state,
    kind === 'job' ? '-' : `${replicas.ready}/${replicas.wanted}`,
    String(restarts),
    image,
  ]);
  const counterRows = counters.map(({ chain, element, calls, dropped, errors, values }) => [
    ...[chain, element, calls, dropped, errors].map(String),
    Object.entries(values)
      .map((pair) => pair.join('='))
      .join(' '),
  ]);
  const sections = [
    describeEnvironment(detail),
    diagnosis && describeDiagnosis(diagnosis),
    heldBy.length && ['Its removal waits for:', ...heldBy.map((hold) => `  ${hold}`)].join('\n'),
    columns(facts),
    engineRows.length && columns([['ENGINE', 'KIND', 'STATE', 'READY', 'RESTARTS', 'IMAGE'], ...engineRows]),
    counterRows.length && columns([['CHAIN', 'ELEMENT', 'CALLS', 'DROPPED', 'ERRORS', 'VALUES'], ...counterRows]),
  ];
  return printable(sections.filter(Boolean).join('\n\n'));
}
