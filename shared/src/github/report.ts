import { describeDataOrigin } from '../model/data-origin.ts';
import {
  type Commit,
  type Endpoint,
  type Environment,
  type Identity,
  isGated,
  type Status,
} from '../model/environment.ts';
import { describeDiagnosis } from '../model/errors.ts';
import { isServing } from '../model/status.ts';
import { code, codeBlock, destination } from './markdown.ts';

/** What a pull request's comment says about one preview. */
export type Report =
  | { type: 'deploying'; environment: Environment; commit: Commit }
  /** The environment as it is now, with no deploy under way. */
  | { type: 'current'; environment: Environment }
  /** `environment` is what is left of it, if anything. `problem` has its secrets masked. */
  | { type: 'failed'; problem: string; commit: Commit; environment?: Environment }
  /** `reason` is Slipway's own sentence, not a user's text. */
  | { type: 'removed'; reason: string };

const MAX_ENDPOINTS = 40;
const ACCESS_NOTES: Record<string, string> = { token: ' (needs its token)', team: ' (sign in)' };
const HEADINGS: Record<Status, [icon: string, words: string]> = {
  deploying: ['⏳', 'is deploying'],
  ready: ['✅', 'is ready'],
  degraded: ['⚠️', 'is degraded'],
  'rolled-back': ['⚠️', 'failed to update'],
  failed: ['❌', 'failed'],
  sleeping: ['💤', 'is asleep'],
  terminating: ['🧹', 'was removed'],
};

/** The Markdown of a comment's section and of a step summary. Its first line is its heading. */
export function renderReport(given: Report, { name }: Identity, runUrl?: string): string {
  const report = given.type === 'current' ? { ...given, environment: asCommented(given.environment) } : given;
  const [icon, words] = HEADINGS[statusIn(report)];
  const heading = `### ${icon} Preview ${name ? `${code(name)} ` : ''}${words}`;
  const facts = [...factsOf(report), runUrl && `[Workflow run](${destination(runUrl)})`].filter(Boolean).join(' · ');
  return [heading, ...bodyOf(report), facts].filter(Boolean).join('\n\n');
}

/** The gate has no way to edit a comment. So one about a preview that it stops and starts says what holds either way. */
export function asCommented(environment: Environment): Environment {
  const { status, lastDeploy, gate } = environment;
  const isOnDemand = gate?.sleepAfter && gate.wakesOnRequest && (status === 'sleeping' || gate.isWaking);
  return isOnDemand ? { ...environment, status: lastDeploy === 'rolled-back' ? 'rolled-back' : 'ready' } : environment;
}

/** The `name` of the preview that a report is about, as its heading gives it. */
export function previewNameIn(markdown: string): string | undefined {
  return /^### \S+ Preview `([^`\n]{1,255})` /.exec(markdown)?.[1];
}

/** Where a visitor should go: the first HTTP endpoint, or else the first of any kind. */
export function mainEndpoint({ endpoints }: Pick<Environment, 'endpoints'>): Endpoint | undefined {
  const all = Object.values(endpoints);
  return all.find(({ protocol }) => protocol === 'http') ?? all[0];
}

function statusIn(report: Report): Status {
  if (report.type === 'current') return report.environment.status;
  if (report.type === 'failed') return isServing(report.environment?.status) ? 'rolled-back' : 'failed';
  return report.type === 'removed' ? 'terminating' : 'deploying';
}

function bodyOf(report: Report): string[] {
  if (report.type === 'removed') return [report.reason];
  const { environment } = report;
  const endpoints = environment ? describeEndpoints(environment) : [];
  if (report.type === 'deploying') return endpoints;
  if (report.type === 'failed') {
    const running =
      environment && isServing(environment.status)
        ? `The preview still runs ${shortSha(environment.commit) ?? 'its last good revision'}.`
        : '';
    return [
      codeBlock(report.problem),
      running,
      environment?.data ? describeDataOrigin(environment.data, code) : '',
      ...endpoints,
    ];
  }
  const { diagnosis, status, lastDeploy, data, whyNoUrl } = report.environment;
  return [
    lastDeploy === 'rolled-back' ? 'The last update failed, so this is the commit before it.' : '',
    diagnosis && status !== 'ready' ? codeBlock(describeDiagnosis(diagnosis)) : '',
    data ? describeDataOrigin(data, code) : '',
    whyNoUrl ? codeBlock(whyNoUrl) : '',
    describeSleep(report.environment),
    ...endpoints,
  ];
}

function describeSleep({ status, name, gate }: Environment): string {
  if (gate?.wakesOnRequest && gate.sleepAfter)
    return `It sleeps after ${gate.sleepAfter.replace(/\s+/g, ' ').trim()} without use. Opening its link wakes it.`;
  if (status !== 'sleeping') return '';
  return gate?.wakesOnRequest
    ? 'Opening its link wakes it.'
    : `A push wakes it, and so does ${code(`slipway wake ${name}`)}.`;
}

function describeEndpoints(environment: Environment): string[] {
  const all = Object.entries(environment.endpoints);
  if (!all.length) return [];
  const shown = all.slice(0, MAX_ENDPOINTS);
  const rows = shown.map(([name, { protocol, url, access }]) => {
    const address = protocol === 'http' ? `<${destination(url)}>` : code(destination(url));
    return `| ${code(destination(name))} | ${address}${ACCESS_NOTES[access ?? ''] ?? ''} |`;
  });
  return [
    ['| Endpoint | Address |', '| --- | --- |', ...rows].join('\n'),
    all.length > shown.length ? `And ${all.length - shown.length} more, which \`slipway status\` lists.` : '',
    describeWayIn(environment),
    // A block each, because GitHub gives every block a button that copies it.
    ...shown.map(([, { command }]) => (command ? codeBlock(command, 'sh') : '')),
    ...shown.map(([name, { unchecked }]) => (unchecked ? `${code(name)} was not checked: ${code(unchecked)}` : '')),
  ];
}

/** A comment may be public, so it names the commands that give a secret and never holds one. */
function describeWayIn({ name, endpoints }: Environment): string {
  const gated = Object.values(endpoints).filter(isGated);
  if (!gated.length) return '';
  const link = `${code(`slipway token ${name} --link`)} or the portal`;
  const forScripts = `Scripts send the token that ${code(`slipway token ${name}`)} prints.`;
  const pages = gated.filter(({ protocol }) => protocol === 'http');
  if (!pages.length) return `**To get in:** ${forScripts}`;
  return pages.some(({ access }) => access === 'team')
    ? `**To get in,** open the link and sign in with your team account. For a guest, ${link} gives a link that expires. ${forScripts}`
    : `**To get in,** ask someone who works on it for a guest link, which ${link} gives. ${forScripts}`;
}

function factsOf(report: Report): (string | undefined)[] {
  if (report.type === 'removed') return [];
  const commit = report.type === 'current' ? report.environment.commit : report.commit;
  const facts = [commit.sha && `Commit ${shortSha(commit)}${commit.branch ? ` on ${code(commit.branch)}` : ''}`];
  if (!report.environment) return facts;
  const { expiresAt, namespace } = report.environment;
  const expiry = expiresAt ? `Expires ${expiresAt.slice(0, 16).replace('T', ' ')} UTC` : 'Pinned';
  return [...facts, expiry, `Namespace ${code(namespace)}`];
}

function shortSha({ sha }: Commit): string | undefined {
  return sha && code(sha.slice(0, 7));
}
