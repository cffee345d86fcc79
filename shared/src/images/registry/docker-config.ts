import { execFile } from 'node:child_process';
import { readFile } from 'node:fs/promises';
import { homedir } from 'node:os';
import path from 'node:path';
import { InputError, messageOf } from '../../model/errors.ts';
import type { RegistryLogin } from '../../model/image.ts';
import { registryHost } from '../reference.ts';
import { RegistryError } from './errors.ts';

/** The user name by which Docker marks a password as an OAuth refresh token. */
export const IDENTITY_TOKEN = '<token>';
const HELPER_TIMEOUT = 20_000;

export interface DockerConfig {
  auths?: Record<string, { auth?: string; username?: string; password?: string; identitytoken?: string }>;
  credsStore?: string;
  credHelpers?: Record<string, string>;
}

export function dockerConfigFolder(): string {
  return process.env.DOCKER_CONFIG || path.join(homedir(), '.docker');
}

export async function readDockerConfig(): Promise<DockerConfig> {
  const file = path.join(dockerConfigFolder(), 'config.json');
  const text = await readFile(file, 'utf8').catch(() => '');
  try {
    return JSON.parse(text.trim() || '{}') as DockerConfig;
  } catch {
    // The parser's own message could quote a password.
    throw new InputError(`${file} is not valid JSON, so Docker's credentials can't be read.`);
  }
}

/** The key under which Docker keeps a registry's credential. */
export function dockerKey(registry: string): string {
  return registry === 'docker.io' ? 'https://index.docker.io/v1/' : registry;
}

/** The `auths` of a Docker config or a pull secret with these logins. */
export function dockerAuths(logins: Record<string, RegistryLogin>): Record<string, { auth: string }> {
  return Object.fromEntries(
    Object.entries(logins).map(([host, { username, password }]) => [
      host,
      { auth: Buffer.from(`${username}:${password}`).toString('base64') },
    ]),
  );
}

/** What `docker login` stored for a registry, in the config file or with a credential helper. */
export async function dockerLogin(registry: string): Promise<RegistryLogin | undefined> {
  const { auths = {}, credsStore, credHelpers = {} } = await readDockerConfig();
  const entryOf = <T>(entries: Record<string, T>): T | undefined =>
    Object.entries(entries).find(([key]) => registryHost(key) === registry)?.[1];
  const helper = entryOf(credHelpers) ?? credsStore;
  if (helper) return askHelper(helper, dockerKey(registry));

  const { auth, username, password, identitytoken } = entryOf(auths) ?? {};
  if (identitytoken) return { username: IDENTITY_TOKEN, password: identitytoken };
  const [name = '', ...rest] = Buffer.from(auth ?? '', 'base64')
    .toString()
    .split(':');
  if (rest.length) return { username: name, password: rest.join(':') };
  return username && password ? { username, password } : undefined;
}

function askHelper(helper: string, key: string): Promise<RegistryLogin | undefined> {
  const program = `docker-credential-${helper}`;
  return new Promise((resolve, reject) => {
    const child = execFile(program, ['get'], { env: process.env, timeout: HELPER_TIMEOUT }, (error, stdout) => {
      if (error && /credentials not found/i.test(stdout)) return resolve(undefined);
      if (error) return reject(new RegistryError(`Docker's helper ${program} failed: ${messageOf(error).trim()}`));
      try {
        const { Username, Secret } = JSON.parse(stdout) as { Username: string; Secret: string };
        resolve(Secret ? { username: Username, password: Secret } : undefined);
      } catch {
        reject(new RegistryError(`Docker's helper ${program} printed no credential.`));
      }
    });
    child.stdin!.on('error', () => undefined).end(key);
  });
}
