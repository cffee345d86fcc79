import { mkdtemp, readFile, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { execa } from 'execa';
import { mirrorEnv, toolsPath } from '../../harness/cluster.ts';
import { cliPath } from '../../harness/slipway.ts';
import { countTraffic, type Link } from './link.ts';
import { profileOf } from './profile.ts';
import { median, spread } from './table.ts';

export const SLIPWAY: string[] = [process.execPath, cliPath];

export interface Outcome {
  stdout?: string;
  stderr?: string;
  /** The peak resident set of the largest process. */
  megabytes?: number;
  /** When the last pod became ready, by `performance.now()`. */
  readyAt?: number;
}

export interface Sample extends Outcome {
  seconds: number;
  requests: number;
  roundTrips: number;
  profile: number[];
}

export async function scratchFolder(): Promise<{ path: string } & AsyncDisposable> {
  const path = await mkdtemp(join(tmpdir(), 'slipway-bench-'));
  return { path, [Symbol.asyncDispose]: () => rm(path, { recursive: true, force: true }) };
}

/** Hands `start` the words to put before a command, so that GNU time notes its memory. */
export async function withPeakMemory<T>(
  start: (prefix: string[], emptyFolder: string) => Promise<T>,
): Promise<T & Outcome> {
  await using folder = await scratchFolder();
  const file = join(folder.path, '.memory');
  const result = await start(['time', '--quiet', '--format=%M', `--output=${file}`], folder.path);
  return { ...result, megabytes: Number(await readFile(file, 'utf8')) / 1024 };
}

/** As on a fresh runner: with an empty home and temporary folder, and so with no cache of any kind. */
export function coldEnvironment(kubeconfig: string, home: string): Record<string, string> {
  return { KUBECONFIG: kubeconfig, PATH: toolsPath, HOME: home, TMPDIR: home, ...mirrorEnv };
}

export function runCold(
  command: string[],
  { kubeconfig }: Pick<Link, 'kubeconfig'>,
  { cwd = '/', exitCode = 0 } = {},
): Promise<Outcome> {
  return withPeakMemory(async ([time = '', ...args], home) => {
    const env = coldEnvironment(kubeconfig, home);
    const result = await execa(time, [...args, ...command], {
      cwd,
      env,
      extendEnv: false,
      reject: false,
      stdin: 'ignore',
    });
    if (result.exitCode !== exitCode)
      throw new Error(`${command.join(' ')} exited with ${result.exitCode}:\n${result.stderr}`);
    return { stdout: result.stdout, stderr: result.stderr };
  });
}

export async function measure({ proxy }: Link, work: () => Promise<Outcome>): Promise<Sample> {
  proxy.clear();
  const start = performance.now();
  const outcome = await work();
  const end = performance.now();
  const { requests, roundTrips } = countTraffic(proxy);
  const profile = profileOf(requests, start, end, outcome.readyAt);
  return { ...outcome, seconds: (end - start) / 1000, requests: requests.length, roundTrips, profile };
}

/**
 * The kubelet looks at its containers once a second, and each step ends just after such a look. Without this pause the
 * next would always begin at one point of that second, which costs one tool nothing and another all of it.
 */
export function stagger(run: number, runs: number): Promise<void> {
  return sleep((1000 * run) / runs);
}

export async function repeat<T>(runs: number, work: (run: number) => Promise<T>): Promise<T[]> {
  const results = [];
  for (let run = 0; run < runs; run++) results.push(await work(run));
  return results;
}

/** Samples by name, in the order of their first run. */
export class Samples extends Map<string, Sample[]> {
  add(name: string, sample: Sample): void {
    console.error(`  ${name}: ${sample.seconds.toFixed(2)} s`);
    this.set(name, [...(this.get(name) ?? []), sample]);
  }

  seconds(name: string): number[] {
    return this.get(name)!.map(({ seconds }) => seconds);
  }
}

export function columnsOf(samples: Sample[]): Record<string, string | number> {
  const peak = Math.max(...samples.map(({ megabytes = 0 }) => megabytes));
  return {
    Seconds: spread(samples.map(({ seconds }) => seconds)),
    Requests: median(samples.map(({ requests }) => requests)),
    'Round trips': median(samples.map(({ roundTrips }) => roundTrips)),
    'Peak MB': peak ? peak.toFixed(0) : '',
  };
}
