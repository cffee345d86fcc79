import path from 'node:path';
import { stringify } from 'yaml';
import type { Checkout } from '../../config/checkout.ts';
import { findComposeFiles } from '../../sources/discover.ts';
import type { Proposal } from './proposal.ts';
import { type Trial, tryConfig } from './trial.ts';

const PREVIEW_FILE = /^(docker-)?compose[-.](preview|review)\.ya?ml$/;
/** A stage for development, a mount of the project's own folders, or a command that watches files. */
const HOT_RELOAD =
  /target:\s*["']?(dev|local|debug)|-\s*["']?\.[^:\s]*:\/|^\s*develop:|nodemon|--(watch|reload)|run dev\b/m;

/** Chooses among a folder's Compose files those that suit a preview. */
export async function proposeCompose(checkout: Checkout, folder: string): Promise<Proposal> {
  const inFolder = (name: string): string => path.posix.join(folder, name);
  const [main, override] = (await findComposeFiles(checkout, folder)).map(inFolder) as [string, string?];
  const propose = async (compose: string | string[], choice: string): Promise<Proposal> => {
    const config = stringify({ sources: [{ compose }] });
    return { config, choices: [choice], advice: [], trial: await tryConfig(checkout, config) };
  };

  const forPreviews = (await checkout.list(folder)).find((name) => PREVIEW_FILE.test(name));
  if (forPreviews)
    return propose([main, inFolder(forPreviews)], `${main} with ${forPreviews}, which is meant for previews.`);
  if (!override) {
    // A folder also stands for the example of an override file, where no port is published without it.
    const named = await propose(main, `${main}.`);
    const found = named.trial.endpoints.length ? undefined : await propose(folder, `${main}.`);
    return found?.trial.endpoints.length ? found : named;
  }
  if (!HOT_RELOAD.test(await checkout.text(override))) return propose([main, override], `${main} with ${override}.`);

  const [alone, both] = await Promise.all([
    propose(main, `${main}, without ${override}, which sets up hot reload for development.`),
    propose(folder, `${main} with ${override}, which it needs, but for any switch to a build stage for development.`),
  ]);
  return isWhole(alone.trial, both.trial) ? alone : both;
}

/** Whether the main file gives by itself what it gives with its override: the services, the builds and a URL. */
function isWhole(alone: Trial, both: Trial): boolean {
  if (alone.problem ?? both.problem) return Boolean(both.problem);
  const keeps = (part: 'engines' | 'builds'): boolean => both[part].every((name) => alone[part].includes(name));
  return keeps('engines') && keeps('builds') && (alone.endpoints.length > 0 || !both.endpoints.length);
}
