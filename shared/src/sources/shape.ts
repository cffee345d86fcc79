import * as z from 'zod';
import type { SourcePosition } from '../model/errors.ts';
import { validate } from '../config/problems.ts';

// Only the parts that Slipway itself reads. The API server checks the rest, strictly.

const part = (shape: z.ZodRawShape = {}): z.ZodType => z.looseObject(shape).nullish();
const list = (shape: z.ZodRawShape = {}): z.ZodType => z.array(z.looseObject(shape)).nullish();
const word = z.string({ error: 'must be text. Put quotes around a number, or a word such as true or no' });
const number = z.number({ error: 'must be a number, without quotes' }).nullish();
const words = z.array(word).nullish();
const strings = z.record(z.string(), word.nullable()).nullish();

const metadata = part({ namespace: word.nullish(), labels: strings, annotations: strings });
const container = {
  name: word,
  image: word.nullish(),
  env: list({ name: word, value: word.nullish() }),
  envFrom: list(),
  ports: list({ containerPort: number }),
  securityContext: part({ capabilities: part({ add: words }) }),
};
const affinity = part({
  requiredDuringSchedulingIgnoredDuringExecution: list(),
  preferredDuringSchedulingIgnoredDuringExecution: list(),
});
const pod = z.looseObject({
  containers: z.array(z.looseObject(container)),
  initContainers: list(container),
  volumes: list({ projected: part({ sources: list() }) }),
  imagePullSecrets: list(),
  hostAliases: list({ ip: word }),
  tolerations: list(),
  topologySpreadConstraints: list(),
  affinity: part({ podAffinity: affinity, podAntiAffinity: affinity }),
  securityContext: part({ sysctls: list({ name: word }) }),
});
const controller = z.looseObject({
  replicas: number,
  template: z.looseObject({ metadata, spec: pod }),
  volumeClaimTemplates: list(),
});
const binding = { roleRef: z.looseObject({ kind: word, name: word }), subjects: list({ kind: word, name: word }) };
const role = { rules: list({ apiGroups: words, resources: words, verbs: words }) };

const SHAPES = new Map<string, z.ZodRawShape>([
  ...['Deployment', 'StatefulSet', 'DaemonSet', 'ReplicaSet', 'Job'].map((kind): [string, z.ZodRawShape] => [
    kind,
    { spec: controller },
  ]),
  ['CronJob', { spec: z.looseObject({ jobTemplate: z.looseObject({ spec: controller }) }) }],
  ['Pod', { spec: pod }],
  ['Service', { spec: z.looseObject({ ports: list({ port: number }), selector: strings }) }],
  ['Secret', { data: strings, stringData: strings }],
  ['ConfigMap', { data: strings }],
  ['Role', role],
  ['ClusterRole', role],
  ['RoleBinding', binding],
  ['ClusterRoleBinding', binding],
  [
    'CustomResourceDefinition',
    {
      spec: z.looseObject({
        group: word,
        names: z.looseObject({ kind: word }),
        versions: z.array(z.looseObject({ name: word })),
      }),
    },
  ],
]);

export function checkShape(object: Record<string, unknown>, where: (path: PropertyKey[]) => SourcePosition): void {
  const isBuiltIn = /^(v1$|(apps|batch|(rbac\.authorization|apiextensions)\.k8s\.io)\/)/.test(
    String(object.apiVersion),
  );
  validate(z.looseObject({ metadata, ...(isBuiltIn && SHAPES.get(String(object.kind))) }), object, where);
}
