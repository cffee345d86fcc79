// The shared gate faces the internet. Its credential can stop and start previews and note their use, and no more.
import type { V1PolicyRule } from '@kubernetes/client-node';
import { callerSetsOnly, literal, resourcesOf, type Validation } from '../../kube/admission.ts';
import { gateName, sharedName } from '../../kube/installation.ts';
import { ANNOTATION, LABEL } from '../../kube/labels.ts';
import { NAMESPACE_PREFIX, RESERVED } from '../../kube/names.ts';
import { READ, rule } from '../../kube/rbac.ts';
import { TYPES } from '../../kube/resources.ts';
import { GATE, GATE_PORT } from '../../model/shared-gate.ts';
import type { Policy } from '../policy.ts';

/** Held everywhere. A policy narrows the write. */
export const GATE_CLUSTER_RULES: V1PolicyRule[] = [rule('', ['namespaces'], [...READ, 'patch'])];

/** Held only in a preview's namespace, through the binding that a deploy puts there. */
export const GATE_PREVIEW_RULES: V1PolicyRule[] = [
  rule('', ['pods'], ['list', 'watch']),
  rule('apps', ['deployments/scale', 'statefulsets/scale', 'replicasets/scale'], ['patch']),
  rule('batch', ['cronjobs'], ['patch']),
  rule('coordination.k8s.io', ['leases'], ['get', 'update'], [RESERVED.lock.name]),
];

/** For the confined credential in the system namespace: a deploy reads the gate's address, and `doctor` its status. */
export const RULES_TO_SEE_GATE: V1PolicyRule[] = [
  rule('', ['services'], ['get'], [GATE]),
  rule('apps', ['deployments'], ['get'], [GATE]),
];

/** What the confined credential needs in a preview's namespace to lead its routes through the gate. */
export function rulesToReachGate(systemNamespace: string): V1PolicyRule[] {
  return [
    rule('rbac.authorization.k8s.io', ['clusterroles'], ['bind'], [sharedName(systemNamespace, 'gate-in-preview')]),
    rule('discovery.k8s.io', ['endpointslices'], ['create', 'patch', 'delete']),
    // OpenShift asks for this before it lets an endpoint name an address inside the cluster.
    rule('discovery.k8s.io', ['endpointslices/restricted'], ['create']),
  ];
}

const NOTES = [ANNOTATION.state, ANNOTATION.used];

const same = (field: string): string => `object.${field} == oldObject.${field}`;
/** An owner or a finalizer would let it have an object deleted, or keep one from going. */
const SAME_OWNERS = ['metadata.?ownerReferences', 'metadata.?finalizers'].map(same);

export function gatePolicies(systemNamespace: string): Policy[] {
  const callers = `request.userInfo.username == '${gateName(systemNamespace)}'`;
  const only = (name: string, resources: Policy['resources'], validations: Validation[]): Policy => ({
    name: `gate-${name}`,
    resources,
    operations: ['UPDATE'],
    callers,
    validations,
  });
  return [
    only('namespaces', resourcesOf('', 'namespaces'), namespaceGuards(systemNamespace)),
    only('schedules', resourcesOf('batch', 'cronjobs'), [scheduleGuard()]),
    only('locks', resourcesOf('coordination.k8s.io', 'leases'), [
      { expression: SAME_OWNERS.join(' && '), message: 'The gate may only take and release the lock.' },
    ]),
  ];
}

function namespaceGuards(systemNamespace: string): Validation[] {
  const isNote = `key in ${literal(NOTES)}`;
  const removesNone = `oldObject.metadata.annotations.all(key, ${isNote} || key in object.metadata.annotations)`;
  return [
    {
      expression: [
        `oldObject.metadata.name.startsWith('${NAMESPACE_PREFIX}')`,
        `oldObject.metadata.?labels[?'${LABEL.installation}'] == optional.of('${systemNamespace}')`,
        `oldObject.metadata.?annotations[?'${ANNOTATION.gate}'].hasValue()`,
      ].join(' && '),
      message: 'The gate may only touch the namespaces of the previews that it serves.',
    },
    {
      expression: [same('metadata.?labels'), ...SAME_OWNERS, callerSetsOnly('annotations', [isNote]), removesNone].join(
        ' && ',
      ),
      message: `The gate may only change a namespace's annotations ${NOTES.join(' and ')}.`,
    },
  ];
}

function scheduleGuard(): Validation {
  const keeps = (from: string, to: string): string =>
    `dyn(${from}.spec).all(key, key == 'suspend' || dyn(${to}.spec)[?key] == optional.of(dyn(${from}.spec)[key]))`;
  return {
    expression: [
      keeps('object', 'oldObject'),
      keeps('oldObject', 'object'),
      same('metadata.?labels'),
      callerSetsOnly('annotations', []),
      ...SAME_OWNERS,
    ].join(' && '),
    message: 'The gate may only suspend and resume a CronJob.',
  };
}

/** For the confined credential: an endpoint of its choice would have the router call any address in the cluster. */
export function onlyToGate(systemNamespace: string): Omit<Policy, 'within' | 'callers'> {
  const isGate = 'object.endpoints.all(one, one.addresses == [params.spec.clusterIP])';
  return {
    name: 'endpoints',
    resources: resourcesOf('discovery.k8s.io', 'endpointslices'),
    params: { ...TYPES.service, name: GATE, namespace: systemNamespace },
    validations: [
      {
        expression: `${isGate} && object.ports.all(one, one.port == ${GATE_PORT.routed})`,
        message: "A preview's EndpointSlice may only lead to the gate.",
      },
    ],
  };
}
