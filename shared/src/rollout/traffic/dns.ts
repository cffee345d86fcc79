import type { KubeClient } from '../../kube/client.ts';
import { addressesOfPod, type Pod } from '../../kube/pods.ts';
import { attempts } from '../endpoints/attempts.ts';
import { NO_TOOLS, runScript } from './run-script.ts';
import type { ServiceChange } from './service-changes.ts';
import { lookUntil, sleepUntil } from './waiting.ts';

/** How long CoreDNS lets an answer be cached: by default, and at most in the usual installations. */
const TTL = { usual: 5_000, longest: 30_000 };

/** Prints the addresses of each name. */
const RESOLVE = `
if command -v getent; then resolve='getent ahosts'
elif command -v nslookup; then resolve=nslookup
else exit ${NO_TOOLS}
fi >/dev/null
for name; do $resolve "$name"; done
true`;

/** Waits until the names of headless Services resolve to their new pods, as one of the `callers` sees it. */
export async function waitForDns(
  client: KubeClient,
  { changes, callers, changedAt }: { changes: ServiceChange[]; callers: Pod[]; changedAt: number },
): Promise<void> {
  const names = changes.map(({ service }) => service.metadata.name);
  // A chain gives its server's name another address in the client's hosts file.
  const askers = callers.filter(
    ({ spec }) => !spec?.hostAliases?.some(({ hostnames }) => hostnames?.some((name) => names.includes(name))),
  );
  const isSeen = await lookUntil(client, changedAt + TTL.longest + TTL.usual, async (looker) => {
    for await (const waited of attempts(looker.signal)) {
      const result = await runScript(looker, askers, RESOLVE, names);
      if (!result) break;
      const words = new Set(result.stdout.split(/\s+/));
      const isListed = (pod: Pod): boolean => addressesOfPod(pod).some((address) => words.has(address));
      const current = new Set(callers.flatMap(addressesOfPod));
      // A new pod may have been given an old one's address.
      const isStale = (pod: Pod): boolean => isListed(pod) && !addressesOfPod(pod).some((ip) => current.has(ip));
      if (changes.some(({ oldPods }) => oldPods.some(isStale))) continue;
      if (changes.every(({ pods }) => pods.some(isListed)) || waited > TTL.usual) return true;
    }
    return false;
  });
  if (!isSeen && changes.some(({ isSwitch }) => isSwitch)) await sleepUntil(client, changedAt + TTL.usual);
}
