import { setTimeout as sleep } from 'node:timers/promises';
import { sleep as putToSleep } from '@slipway/core';
import { isReady, type Pod } from '../../../shared/src/kube/pods.ts';
import { TYPES } from '../../../shared/src/kube/resources.ts';
import { until } from '../../../shared/src/kube/watch.ts';
import { type GateSite, webEngine } from '../../fixtures/gate/site.ts';
import { get } from '../../harness/slipway.ts';
import { stagger } from '../rig/runner.ts';
import { median, printTable, spread } from '../rig/table.ts';
import { engineFiles, INNER_PATH, servicesOf } from '../rig/workload.ts';

const patiently = (url: string, options = {}) => get(url, { signal: AbortSignal.timeout(130_000), ...options });

/** Times wakes by the gate and by hand in turn. Gives the preview's namespace. */
export async function measureWake(site: GateSite, count: number, runs: number): Promise<string> {
  const { client } = site.admin;
  const services = servicesOf(count, 'v1');
  const { namespace, endpoints } = await site.up(1, engineFiles(services)['slipway.yaml'] as object);
  const pods = (test: (all: Pod[]) => boolean) => until<Pod, boolean>(client, { ...TYPES.pod, namespace }, test);
  const scale = (replicas: number) =>
    Promise.all(
      services.map(({ name }) =>
        client.patch({ ...TYPES.deployment, name, namespace }, { spec: { replicas } }, 'scale'),
      ),
    );
  const rest = async () => {
    await putToSleep(site.admin, { repo: site.repo, pr: 1 });
    await pods((all) => !all.length);
    await sleep(1_000);
  };
  const time = async (run: number, work: () => Promise<unknown>): Promise<number> => {
    await rest();
    await stagger(run, runs);
    const start = performance.now();
    await work();
    return (performance.now() - start) / 1000;
  };

  const [bare, woken]: [number[], number[]] = [[], []];
  for (let run = 0; run < runs; run++) {
    bare.push(await time(run, () => Promise.all([scale(1), pods((all) => all.filter(isReady).length === count)])));
    woken.push(
      await time(run, async () => {
        // The first service gives the answer of the second, so that one must be in reach too.
        const { status, body } = await patiently(endpoints.web!.url + INNER_PATH);
        if (body.trim() !== 'v1') throw new Error(`The first reply was ${status} ${body}`);
      }),
    );
  }
  await rest();
  const each = (seconds: number[]) => seconds.map((one) => one.toFixed(2)).join(', ');
  printTable(`Waking ${count} services (runs: ${runs})`, [
    { From: 'A bare scale-up, until every pod is ready', Seconds: spread(bare), Runs: each(bare) },
    { From: 'A request, until its reply', Seconds: spread(woken), Runs: each(woken) },
    { From: 'The difference of the medians', Seconds: (median(woken) - median(bare)).toFixed(2) },
  ]);
  return namespace;
}

/** Requests at the worst moments. The server says how often it has seen each, and what body it had. */
export async function measureRaces(site: GateSite, runs: number): Promise<void> {
  const { client } = site.admin;
  const config = { sleepAfter: '1s', engines: { web: webEngine() }, expose: { web: { port: 'http' } } };
  const { namespace, endpoints } = await site.up(2, config);
  let sent = 0;
  const burst = async (count: number, pause = 0): Promise<boolean[]> => {
    const calls = Array.from({ length: count }, async (_, index) => {
      if (pause) await sleep(index * pause);
      const path = `/order/${sent++}`;
      const { status, body } = await patiently(endpoints.web!.url + path, { method: 'POST', body: path });
      return status === 200 && JSON.parse(body).url === path && JSON.parse(body).times === 1;
    });
    return Promise.all(calls);
  };
  const whenState = (...states: string[]) => site.whenState({ namespace }, ...states);
  const whenLocked = () =>
    until(client, { ...TYPES.lease, namespace }, ([lease]) => (lease!.spec as { holderIdentity? }).holderIdentity);

  await whenState('asleep');
  const outcomes = { 'At once, to a sleeping preview': await burst(200), 'While it falls asleep': [] as boolean[] };
  for (let run = 0; run < runs; run++) {
    // In turn from the moment that the gate takes the lock, and from its decision.
    await sleep(500);
    await (run % 2 ? Promise.race([whenLocked(), whenState('stopping', 'asleep')]) : whenState('stopping', 'asleep'));
    outcomes['While it falls asleep'].push(...(await burst(20, 5)));
  }
  await site.down(2);
  printTable(
    'POST requests around a sleep',
    Object.entries(outcomes).map(([When, all]) => ({
      When,
      Sent: all.length,
      'Answered once': all.filter(Boolean).length,
    })),
  );
  if (Object.values(outcomes).flat().includes(false)) throw new Error('Some requests failed, or came twice.');
}
