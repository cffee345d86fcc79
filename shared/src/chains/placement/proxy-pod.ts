import type { V1Container, V1PodSpec, V1Volume } from '@kubernetes/client-node';
import { digest } from '../../kube/names.ts';
import type { KubeObject } from '../../kube/object.ts';
import { TYPES } from '../../kube/resources.ts';
import { LABEL } from '../../kube/labels.ts';
import type { PlanContext } from '../../config/context.ts';
import { PROXY_FILES } from './proxy-code.generated.ts';
import { ADMIN_PORT, NODE_FLAGS, type ProxyConfig } from '../../model/proxy.ts';
import { PROXY_CODE, PROXY_CONTAINER } from './names.ts';

const FOLDER = '/slipway';
const NOBODY = 65534;

export type ProxySetup = Omit<ProxyConfig, 'admin'>;

/** Every proxy of an environment shares it, so a plan gives it once. */
export function proxyCode(): KubeObject {
  return { ...TYPES.configMap, metadata: { name: codeName() }, immutable: true, data: PROXY_FILES };
}

/** By content, so that a pod of the last revision never restarts on code that doesn't fit its config. */
function codeName(): string {
  return PROXY_CODE + digest(JSON.stringify(PROXY_FILES), 10);
}

/** Parameters and tokens can be secrets, so a proxy's config is one. */
function proxyParts(
  name: string,
  setup: ProxySetup,
  { settings }: PlanContext,
): { secret: KubeObject; container: V1Container; volume: V1Volume } {
  const config: ProxyConfig = { ...setup, admin: { port: ADMIN_PORT } };
  const data = { 'config.json': Buffer.from(JSON.stringify(config)).toString('base64') };
  const parts = proxyContainer({ file: 'proxy.cjs', code: codeName(), secret: name }, settings);
  return { ...parts, secret: { ...TYPES.secret, metadata: { name }, data } };
}

/** Runs a file of the ConfigMap `code` with the config in the Secret `secret`. */
export function proxyContainer(
  { file, code, secret }: { file: string; code: string; secret: string },
  settings: PlanContext['settings'],
  moreFlags: string[] = [],
): { container: V1Container; volume: V1Volume } {
  return {
    volume: {
      name: PROXY_CONTAINER,
      projected: { sources: [{ configMap: { name: code } }, { secret: { name: secret } }] },
    },
    container: {
      name: PROXY_CONTAINER,
      image: settings.images.node,
      command: ['node', ...NODE_FLAGS, ...moreFlags, `${FOLDER}/${file}`, `${FOLDER}/config.json`],
      env: [{ name: 'POD_IP', valueFrom: { fieldRef: { apiVersion: 'v1', fieldPath: 'status.podIP' } } }],
      volumeMounts: [{ name: PROXY_CONTAINER, mountPath: FOLDER, readOnly: true }],
      resources: { requests: { cpu: '10m', memory: '64Mi' }, limits: { memory: '512Mi' } },
      startupProbe: { tcpSocket: { port: ADMIN_PORT }, periodSeconds: 1, failureThreshold: 120 },
      securityContext: {
        runAsNonRoot: true,
        runAsUser: NOBODY,
        runAsGroup: NOBODY,
        allowPrivilegeEscalation: false,
        readOnlyRootFilesystem: true,
        capabilities: { drop: ['ALL'] },
        seccompProfile: { type: 'RuntimeDefault' },
      },
    },
  };
}

/** Puts a proxy into a pod. It starts before every other container, and a Job finishes without waiting for it. */
export function addSidecar(pod: V1PodSpec, name: string, setup: ProxySetup, context: PlanContext): KubeObject {
  const { secret, container, volume } = proxyParts(name, setup, context);
  pod.initContainers = [{ ...container, restartPolicy: 'Always' }, ...(pod.initContainers ?? [])];
  pod.volumes = [...(pod.volumes ?? []), volume];
  if (setup.listeners.some(({ port }) => port < 1024)) {
    // One of Kubernetes' safe sysctls: it needs no privilege, and holds for this pod alone.
    const sysctl = { name: 'net.ipv4.ip_unprivileged_port_start', value: '0' };
    const others = pod.securityContext?.sysctls?.filter((other) => other.name !== sysctl.name) ?? [];
    pod.securityContext = { ...pod.securityContext, sysctls: [...others, sysctl] };
  }
  return secret;
}

/** A proxy in a pod of its own. With `isSingle`, two never run at once, not even during an update. */
export function planStandalone(name: string, setup: ProxySetup, context: PlanContext, isSingle = false): KubeObject[] {
  const { secret, container, volume } = proxyParts(name, setup, context);
  const labels = selectorOf(name);
  const pod: V1PodSpec = {
    automountServiceAccountToken: false,
    enableServiceLinks: false,
    terminationGracePeriodSeconds: 1,
    containers: [container],
    volumes: [volume],
  };
  const spec = {
    replicas: 1,
    revisionHistoryLimit: 1,
    strategy: { type: isSingle ? 'Recreate' : 'RollingUpdate' },
    selector: { matchLabels: labels },
    template: { metadata: { labels }, spec: pod },
  };
  return [secret, { ...TYPES.deployment, metadata: { name, labels }, spec }];
}

export function selectorOf(name: string): Record<string, string> {
  return { [LABEL.proxy]: name };
}
