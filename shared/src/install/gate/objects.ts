import { brotliCompressSync, constants } from 'node:zlib';
import type { V1PodSpec } from '@kubernetes/client-node';
import { proxyContainer } from '../../chains/placement/proxy-pod.ts';
import { routerDelayOf } from '../../config/exposure-settings.ts';
import type { Settings } from '../../config/settings.ts';
import { sign } from '../../config/sign.ts';
import type { Cluster } from '../../kube/cluster.ts';
import { gateSelector } from '../../kube/installation.ts';
import { ANNOTATION } from '../../kube/labels.ts';
import { digest } from '../../kube/names.ts';
import type { KubeObject } from '../../kube/object.ts';
import { TYPES } from '../../kube/resources.ts';
import type { SignInConfig } from '../../model/access.ts';
import { GATE, GATE_PORT, HOLD, type SharedGateConfig } from '../../model/shared-gate.ts';
import { gateUrlOf } from '../../routing/hosts.ts';
import { usesFallback } from '../../routing/shared-gate.ts';
import { gateKeyOf } from '../../state/gate-notes.ts';
import { GATE_FILES } from './program.generated.ts';
import { gateRoutes } from './routes.ts';

const CONFIG_FILE = 'config.json';
/** A private authority, which the sign-in's issuer may have its certificate from. */
const CA_FILE = 'ca.pem';
/** For kube-proxy to send new connections to the next gate before the old one is told to stop. */
const DRAIN_SECONDS = 3;
/** The gate runs all day and is mostly idle, so it collects garbage early, where V8 would let its heap grow. */
const SMALL_HEAP = ['--optimize-for-size', '--max-semi-space-size=1'];

const UNPACK = `const packed = require('node:fs').readFileSync(__filename + '.br');
new Function('require', 'module', require('node:zlib').brotliDecompressSync(packed).toString())(require, module);
`;

export function gateConfigOf(settings: Settings, systemNamespace: string, signIn?: SignInConfig): SharedGateConfig {
  return {
    systemNamespace,
    key: gateKeyOf(settings),
    url: gateUrlOf(settings.exposure),
    sleepAfter: settings.gate?.sleepAfter,
    signIn,
  };
}

/** What the last `install` gave the gate. */
export async function findGateConfig({ client, systemNamespace }: Cluster): Promise<SharedGateConfig | undefined> {
  const secret = await client.get({ ...TYPES.secret, namespace: systemNamespace, name: GATE });
  const stored = (secret?.data as Record<string, string> | undefined)?.[CONFIG_FILE];
  return stored ? (JSON.parse(Buffer.from(stored, 'base64').toString()) as SharedGateConfig) : undefined;
}

/** The shared gate, but for its credential. */
export function gateObjects(settings: Settings, config: SharedGateConfig): KubeObject[] {
  const { systemNamespace: namespace } = config;
  const ca = config.signIn && settings.exposure.ca;
  const files = { [CONFIG_FILE]: JSON.stringify(config), ...(ca && { [CA_FILE]: ca }) };
  const data = Object.fromEntries(
    Object.entries(files).map(([name, text]) => [name, Buffer.from(text).toString('base64')]),
  );
  const program = programObject();
  const labels = gateSelector();
  const { pods } = settings;
  const template = {
    metadata: {
      labels: { ...pods.labels, ...labels },
      annotations: {
        ...pods.annotations,
        [ANNOTATION.template]: sign(settings, 'template', JSON.stringify(files), 16),
      },
    },
    spec: podOf(program.metadata.name, settings),
  };
  const strategy = { type: 'RollingUpdate', rollingUpdate: { maxSurge: 1, maxUnavailable: 0 } };
  const ports = Object.values(GATE_PORT).map((port) => ({ protocol: 'TCP', port }));
  const objects: KubeObject[] = [
    program,
    { ...TYPES.secret, metadata: { name: GATE }, data },
    {
      ...TYPES.deployment,
      metadata: { name: GATE, labels: template.metadata.labels },
      spec: { replicas: 1, revisionHistoryLimit: 1, strategy, selector: { matchLabels: labels }, template },
    },
    // It opens the gate where the cluster closes every namespace by default.
    {
      ...TYPES.networkPolicy,
      metadata: { name: GATE },
      spec: {
        podSelector: { matchLabels: labels },
        policyTypes: ['Ingress', 'Egress'],
        ingress: [{ ports }],
        egress: [{}],
      },
    },
    ...gateRoutes(settings.exposure, namespace),
  ];
  return objects.map((object) => ({ ...object, metadata: { ...object.metadata, namespace } }));
}

/** It is compressed for `kubectl apply`, which copies an object into an annotation of at most 256 KB. */
function programObject(): KubeObject {
  const { 'gate.cjs': code, ...notices } = GATE_FILES;
  const packed = brotliCompressSync(code!, { params: { [constants.BROTLI_PARAM_QUALITY]: 6 } }).toString('base64');
  // By content, so that the old pod never restarts on new code.
  const metadata = { name: `${GATE}-${digest(packed, 10)}` };
  const data = { ...notices, 'gate.cjs': UNPACK };
  return { ...TYPES.configMap, metadata, immutable: true, data, binaryData: { 'gate.cjs.br': packed } };
}

function podOf(code: string, settings: Settings): V1PodSpec {
  const { exposure, pods, assignsUsers } = settings;
  const { container, volume } = proxyContainer({ file: 'gate.cjs', code, secret: GATE }, settings, SMALL_HEAP);
  const { runAsUser, runAsGroup, ...security } = container.securityContext!;
  // A cloud's load balancer sends requests to the pod itself, and takes longer to hear of the next.
  const drain = DRAIN_SECONDS + (usesFallback(exposure) ? Math.ceil(routerDelayOf(exposure) / 1000) : 0);
  const ca = { name: 'NODE_EXTRA_CA_CERTS', value: `${container.volumeMounts![0]!.mountPath}/${CA_FILE}` };
  const listens = { tcpSocket: { port: GATE_PORT.fallback } };
  return {
    serviceAccountName: GATE,
    enableServiceLinks: false,
    terminationGracePeriodSeconds: drain + HOLD.seconds + 10,
    nodeSelector: pods.nodeSelector,
    tolerations: pods.tolerations,
    volumes: [volume],
    containers: [
      {
        ...container,
        env: [...container.env!, ...(settings.signIn && exposure.ca ? [ca] : [])],
        ports: Object.entries(GATE_PORT).map(([name, containerPort]) => ({ name, containerPort })),
        resources: { requests: { cpu: '50m', memory: '128Mi' }, limits: { memory: '512Mi' } },
        startupProbe: { ...listens, periodSeconds: 1, failureThreshold: 120 },
        lifecycle: { preStop: { sleep: { seconds: drain } } },
        securityContext: assignsUsers ? security : { ...security, runAsUser, runAsGroup },
      },
    ],
  };
}
