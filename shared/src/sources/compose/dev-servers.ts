import path from 'node:path';
import { isOutside } from './file.ts';
import { commandLineOf } from './process.ts';
import type { Translation } from './translation.ts';

/**
 * Development servers answer only to localhost unless they are told another name. Returns the variables that admit
 * `host` to the one that this service runs, if any.
 */
export async function devServerVariables(translation: Translation, host: string): Promise<Record<string, string>> {
  const { service, env, facts } = translation;
  if ((env.RAILS_ENV ?? facts?.env.RAILS_ENV) === 'development') return { RAILS_DEVELOPMENT_HOSTS: host };

  const line = commandLineOf(service) || [...(facts?.entrypoint ?? []), ...(facts?.cmd ?? [])].join(' ');
  const scripts = /\b(npm|yarn|pnpm|bun)\b/.test(line) ? await packageJsonOf(translation) : '';
  const servesAssets = service.ports?.some(({ target }) => target === 5173);
  if (servesAssets || /(^|[\s"/])vite([\s"]|$)/.test(`${line} ${scripts}`))
    return { __VITE_ADDITIONAL_SERVER_ALLOWED_HOSTS: host };
  // It has no list of hosts. Only the preview's own host is routed to it.
  return /react-scripts start/.test(`${line} ${scripts}`) ? { DANGEROUSLY_DISABLE_HOST_CHECK: 'true' } : {};
}

async function packageJsonOf({ service, checkout }: Translation): Promise<string> {
  const mounted = (service.volumes ?? []).filter(({ type }) => type === 'bind').map(({ source }) => source);
  for (const folder of [service.build?.context, ...mounted]) {
    if (!folder || isOutside(folder) || folder.startsWith('..')) continue;
    const file = path.posix.join(folder, 'package.json');
    if (await checkout.locate(file)) return checkout.text(file);
  }
  return '';
}
