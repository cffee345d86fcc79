import { spawn } from 'node:child_process';
import { existsSync, readFileSync } from 'node:fs';
import { appendFile, copyFile, mkdir, open, rm, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { execa } from 'execa';
import { createCgroups, removeCgroups } from './cgroups.ts';
import { clusterName, inNode, network, paths } from './layout.ts';
import { toolEnvironment } from './tools.ts';
import { until } from './waiting.ts';

const initScript = join(paths.state, 'init.sh');

/** Put before a daemon's command, keeps it on the host's network. PID 1 holds that namespace open as descriptor 9. */
export const ON_HOST_NETWORK = ['nsenter', '--net=/proc/1/fd/9'];
const LAUNCH = `
  for group in "\${@:4}"; do echo $$ >"$group/cgroup.procs"; done
  exec 9</proc/self/ns/net
  exec unshare --mount --uts --ipc --net --cgroup --pid bash -c 'bash "$@" & exit' - "$1" "$2" "$3"`;

/** The host's number for the node's PID 1, if it is alive. A number that another process has since got doesn't count. */
export function sandboxPid(): number | undefined {
  try {
    const pid = Number(readFileSync(join(paths.state, 'pid'), 'utf8'));
    return readFileSync(`/proc/${pid}/cmdline`, 'utf8').split('\0').includes(initScript) ? pid : undefined;
  } catch {
    return undefined;
  }
}

async function runInNode(script: string): Promise<void> {
  await execa('nsenter', ['--target', String(sandboxPid()), '--mount', '--net', '--pid', 'bash', '-ec', script], {
    env: toolEnvironment(inNode.cache),
  });
}

/** One cable to the host and no default route: nothing in the cluster can reach another machine. */
async function connect(pid: number): Promise<void> {
  await execa('ip', ['-batch', '-'], {
    env: toolEnvironment(paths.cache),
    input: `link add ${clusterName} type veth peer name eth0 netns ${pid}
      address add ${network.host}/24 dev ${clusterName}
      link set ${clusterName} up
      route add ${network.loadBalancers} via ${network.node}\n`,
  });
  await runInNode(`
    ip link set lo up
    ip address add ${network.node}/24 dev eth0
    ip link set eth0 up
    echo 1 >/proc/sys/net/ipv4/ip_forward
    echo 0 | tee /proc/sys/net/ipv4/conf/{all,eth0}/send_redirects
    echo 1 >/proc/sys/net/bridge/bridge-nf-call-iptables
    # The host has no route to the pods, so they reach it under the node's address.
    iptables -t nat -A POSTROUTING -s ${network.pods} -o eth0 -j MASQUERADE
    # What kube-proxy has no rule for is refused at once, rather than left to time out.
    for range in ${network.services} ${network.loadBalancers}; do
      ip route add $range dev eth0
      for chain in FORWARD OUTPUT; do
        iptables -A $chain -d $range -p tcp -j REJECT --reject-with tcp-reset
        iptables -A $chain -d $range -j REJECT
      done
    done`);
}

export async function createSandbox(): Promise<void> {
  if (!existsSync('/proc/sys/net/bridge')) {
    throw new Error('Services need the kernel module br_netfilter, which is not loaded. Run: modprobe br_netfilter');
  }
  await mkdir(paths.state, { mode: 0o700 });
  await Promise.all(['lib', 'log', 'daemons'].map((name) => mkdir(join(paths.state, name))));
  await copyFile(join(import.meta.dirname, 'files/init.sh'), initScript);
  const groups = await createCgroups();
  const log = await open(join(paths.logs, 'init.log'), 'a');
  spawn('bash', ['-ec', LAUNCH, '-', initScript, paths.cache, clusterName, ...groups], {
    cwd: '/',
    // Collecting garbage less often saves the Go daemons much of their processor time.
    env: { ...toolEnvironment(inNode.cache), GOGC: '300' },
    detached: true,
    stdio: ['ignore', log.fd, log.fd],
  }).unref();
  await log.close();
  await connect(await until("the node's namespaces", sandboxPid, 30));
}

export async function startDaemon(name: string, command: string[]): Promise<void> {
  await writeFile(join(paths.state, 'daemons', name), command.join('\n'));
  await appendFile(join(paths.state, 'start'), `${name}\n`);
}

/** Kills a daemon and returns once it is gone. PID 1 starts it again a second later. */
export async function crashDaemon(name: string): Promise<void> {
  await runInNode(`
    pid=$(<${inNode.state}/daemons/${name}.pid)
    kill -KILL $pid
    while [[ -d /proc/$pid ]]; do sleep 0.05; done`);
}

/** Also clears what a cluster left behind when its processes were killed. */
export async function destroySandbox(): Promise<void> {
  const pid = sandboxPid();
  if (pid) process.kill(pid, 'SIGKILL');
  await removeCgroups();
  // The kernel would take the interface away with the namespace, but that can outlast its processes by minutes.
  await execa('ip', ['link', 'delete', clusterName], { env: toolEnvironment(paths.cache), reject: false });
  await until(`the interface ${clusterName} to go`, () => !existsSync(`/sys/class/net/${clusterName}`), 60);
  await rm(paths.state, { recursive: true, force: true });
}
