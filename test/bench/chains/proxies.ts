import { type ChildProcess, spawn } from 'node:child_process';
import { mkdtempSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import getPort from 'get-port';
import { NODE_FLAGS, type ProxyConfig } from '../../../shared/src/model/proxy.ts';
import type { DeclaredElement } from '../../../shared/src/config/chains.ts';
import { configureChain } from '../../fixtures/chains/configure.ts';
import { toolsBin, until } from '../../harness/cluster.ts';

const host = '127.0.0.1';

/** A server, and the traffic that it takes. */
export interface Target {
  scheme: 'http' | 'h2c';
  port: number;
  load: (port: number, atOnce: number, seconds: number) => Promise<number[]>;
}

export interface Running extends Target {
  pids: number[];
}

/** Starts proxies, all on one core, and ends them when it is disposed of. */
export class Proxies implements Disposable {
  readonly #folder = mkdtempSync(join(tmpdir(), 'slipway-chains-'));
  readonly #children: ChildProcess[] = [];
  readonly #core: string;
  readonly #flags: string[];
  readonly profileFile = join(this.#folder, 'proxy.cpuprofile');

  constructor(core: string, code: string, { isProfiled = false } = {}) {
    this.#core = core;
    this.#flags = [...NODE_FLAGS, ...(isProfiled ? ['--cpu-prof', '--cpu-prof-name=proxy.cpuprofile'] : [])];
    writeFileSync(join(this.#folder, 'proxy.cjs'), code);
  }

  /** One proxy for each list of elements, in a row. One without a list does not parse HTTP. */
  async slipway(upstream: Target, ...stages: (DeclaredElement[] | undefined)[]): Promise<Running> {
    const running: Running = { ...upstream, pids: [] };
    for (const any of stages.toReversed()) {
      const [port, elements] = await Promise.all([getPort({ host }), configureChain({ any })]);
      const config: ProxyConfig = {
        admin: { host, port: 0 },
        elements,
        listeners: [{ host, port, upstream: { host, port: running.port }, elements: any && Object.keys(elements) }],
      };
      const file = this.#write(`${port}.json`, config);
      running.pids.push(await this.#start({ ...upstream, port }, process.execPath, ...this.#flags, 'proxy.cjs', file));
      running.port = port;
    }
    return running;
  }

  async traefik(upstream: Target, middlewares: Record<string, object>): Promise<Running> {
    const port = await getPort({ host });
    const file = this.#write(`${port}.yaml`, {
      http: {
        routers: { api: { rule: 'PathPrefix(`/`)', service: 'api', middlewares: Object.keys(middlewares) } },
        middlewares,
        services: { api: { loadBalancer: { servers: [{ url: `${upstream.scheme}://${host}:${upstream.port}` }] } } },
      },
    });
    const flags = [
      `--entrypoints.web.address=${host}:${port}`,
      `--providers.file.filename=${file}`,
      '--global.checknewversion=false',
      '--global.sendanonymoususage=false',
    ];
    return { ...upstream, port, pids: [await this.#start({ ...upstream, port }, join(toolsBin, 'traefik'), ...flags)] };
  }

  [Symbol.dispose](): void {
    for (const child of this.#children) child.kill('SIGKILL');
    rmSync(this.#folder, { recursive: true });
  }

  #write(name: string, content: object): string {
    writeFileSync(join(this.#folder, name), JSON.stringify(content));
    return name;
  }

  async #start({ port, load }: Target, ...command: string[]): Promise<number> {
    const child = spawn('taskset', ['-c', this.#core, ...command], {
      cwd: this.#folder,
      stdio: ['ignore', 'ignore', 'inherit'],
    });
    this.#children.push(child);
    await until(
      `${command[0]} to answer`,
      () =>
        load(port, 1, 0).then(
          () => true,
          () => false,
        ),
      30,
    );
    return child.pid!;
  }
}

/** The seconds for which all the threads of these processes have run. */
export function cpuSeconds({ pids }: Running): number {
  const threads = pids.flatMap((pid) =>
    readdirSync(`/proc/${pid}/task`).map((id) => `/proc/${pid}/task/${id}/schedstat`),
  );
  return threads.reduce((sum, file) => sum + parseInt(readFileSync(file, 'utf8')), 0) / 1e9;
}

/** The most resident memory that they have had, in MB. */
export function peakMegabytes({ pids }: Running): number {
  const peaks = pids.map((pid) => Number(/VmHWM:\s*(\d+)/.exec(readFileSync(`/proc/${pid}/status`, 'utf8'))![1]));
  return (peaks.reduce((sum, peak) => sum + peak, 0) * 1024) / 1e6;
}
