import path from 'node:path';
import parseDuration from 'parse-duration';
import type { ImageFacts, ImageHealthcheck } from '../../model/image.ts';
import type { RunConfig } from '../registry/manifest.ts';
import { type Instruction, jsonForm } from './parse.ts';
import { expandWord, splitWords, UNKNOWN, type Variables } from './words.ts';

const MAX_PORTS_IN_RANGE = 100;

/** An image's config, as the instructions of a Dockerfile change it one by one. */
export interface StageConfig {
  env: Map<string, string>;
  workingDir: string;
  user?: string;
  /** Such as `80/tcp` or `8000-8005`. */
  ports: string[];
  volumes: string[];
  healthcheck?: ImageHealthcheck;
  entrypoint: string[];
  cmd: string[];
  shell: string[];
  /** ONBUILD instructions, which run at the start of a stage that begins with this image. */
  triggers: string[];
  /** ENTRYPOINT drops an inherited CMD, but not one of the same stage. */
  hasOwnCmd?: boolean;
  /** The base image could not be read. */
  isPartial?: boolean;
}

export function emptyConfig(): StageConfig {
  return stageConfigOf({});
}

export function stageConfigOf(config: RunConfig): StageConfig {
  const { Test: test = [], Interval, Timeout, StartPeriod, Retries } = config.Healthcheck ?? {};
  const milliseconds = (nanoseconds?: number): number | undefined => (nanoseconds ? nanoseconds / 1e6 : undefined);
  const times = {
    intervalMs: milliseconds(Interval),
    timeoutMs: milliseconds(Timeout),
    startPeriodMs: milliseconds(StartPeriod),
  };
  return {
    env: new Map(config.Env?.map(splitAssignment)),
    workingDir: config.WorkingDir || '/',
    user: config.User || undefined,
    ports: Object.keys(config.ExposedPorts ?? {}),
    volumes: Object.keys(config.Volumes ?? {}),
    healthcheck: test.length > 1 ? { test, ...times, retries: Retries || undefined } : undefined,
    entrypoint: config.Entrypoint ?? [],
    cmd: config.Cmd ?? [],
    shell: config.Shell ?? ['/bin/sh', '-c'],
    triggers: [...(config.OnBuild ?? [])],
  };
}

export function applyInstruction(
  config: StageConfig,
  instruction: Instruction,
  variables: Variables,
  escape: string,
): void {
  const { keyword, text } = instruction;
  const expand = (word: string): string => expandWord(word, variables, escape);
  const command = (): string[] => jsonForm(text) ?? [...config.shell, text];
  switch (keyword) {
    case 'ENV': {
      const words = splitWords(text, escape);
      const [first = ''] = words;
      const pairs = first.includes('=') ? words.map(splitAssignment) : [[first, text.slice(first.length).trim()]];
      // Every value on the line sees the variables as they were before it.
      const assigned = pairs.map((pair) => pair.map(expand) as [string, string]);
      for (const [name, value] of assigned) config.env.set(name, value);
      break;
    }
    case 'WORKDIR':
      config.workingDir = path.posix.resolve(config.workingDir, expand(text));
      break;
    case 'USER':
      config.user = expand(text);
      break;
    case 'EXPOSE':
      config.ports.push(...expand(text).split(/\s+/));
      break;
    case 'VOLUME':
      config.volumes.push(...(jsonForm(text) ?? text.split(/\s+/)).map(expand));
      break;
    case 'HEALTHCHECK':
      config.healthcheck = healthcheckOf(instruction);
      break;
    case 'CMD':
      config.cmd = command();
      config.hasOwnCmd = true;
      break;
    case 'ENTRYPOINT':
      config.entrypoint = command();
      if (!config.hasOwnCmd) config.cmd = [];
      break;
    case 'SHELL':
      config.shell = jsonForm(text) ?? config.shell;
      break;
    case 'ONBUILD':
      config.triggers.push(text);
  }
}

export function factsOf(config: StageConfig): ImageFacts {
  const { env, workingDir, user, healthcheck, entrypoint, cmd, isPartial } = config;
  const isKnown = (text: string): boolean => !text.includes(UNKNOWN);
  const ports = new Map(config.ports.flatMap(portsOf).map((port) => [`${port.port}/${port.protocol}`, port]));
  return {
    ports: [...ports.values()],
    volumes: [...new Set(config.volumes.filter(isKnown).map((volume) => path.posix.resolve('/', volume)))],
    healthcheck,
    user: user && isKnown(user) ? user : undefined,
    env: Object.fromEntries([...env].filter(([, value]) => isKnown(value))),
    workingDir: isKnown(workingDir) ? workingDir : '/',
    entrypoint,
    cmd,
    partial: isPartial ? true : undefined,
  };
}

function splitAssignment(text: string): [string, string] {
  const [name = '', ...value] = text.split('=');
  return [name, value.join('=')];
}

function portsOf(written: string): ImageFacts['ports'] {
  const [, first, last = first, protocol = 'tcp'] =
    /^(\d+)(?:-(\d+))?(?:\/(tcp|udp))?$/.exec(written.toLowerCase()) ?? [];
  if (!first || Number(first) < 1 || Number(last) > 65_535) return [];
  const length = Math.min(Number(last) - Number(first) + 1, MAX_PORTS_IN_RANGE);
  return Array.from({ length }, (_, index) => ({ port: Number(first) + index, protocol: protocol as 'tcp' | 'udp' }));
}

function healthcheckOf({ flags, text }: Instruction): ImageHealthcheck | undefined {
  const command = /^cmd\s+(.+)/i.exec(text)?.[1];
  if (!command) return undefined;
  const options = Object.fromEntries(flags);
  const words = jsonForm(command);
  const milliseconds = (name: string): number | undefined => parseDuration(options[name]) || undefined;
  return {
    test: words ? ['CMD', ...words] : ['CMD-SHELL', command],
    intervalMs: milliseconds('interval'),
    timeoutMs: milliseconds('timeout'),
    startPeriodMs: milliseconds('start-period'),
    retries: Number(options.retries) || undefined,
  };
}
