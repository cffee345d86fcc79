import type { V1LabelSelector } from '@kubernetes/client-node';
import type { ResourceRule, Validation } from '../kube/admission.ts';
import { sharedName } from '../kube/installation.ts';
import type { KubeObject, ObjectRef } from '../kube/object.ts';

const apiVersion = 'admissionregistration.k8s.io/v1';
export const POLICY = { apiVersion, kind: 'ValidatingAdmissionPolicy' };
export const POLICY_BINDING = { apiVersion, kind: 'ValidatingAdmissionPolicyBinding' };

export const CHANGES = ['CREATE', 'UPDATE'];

export interface Policy {
  name: string;
  resources: ResourceRule[];
  operations?: string[];
  /** Namespaces. Default: all. */
  within?: V1LabelSelector;
  /** CEL for whom it binds. Default: everybody. */
  callers?: string;
  /** The object that its expressions know as `params`. */
  params?: ObjectRef;
  validations: Validation[];
}

/** The ValidatingAdmissionPolicy and its binding. */
export function objectsOf(policy: Policy, systemNamespace: string): KubeObject[] {
  const { resources, operations = CHANGES, within, callers, params, validations } = policy;
  const name = sharedName(systemNamespace, policy.name);
  const spec = {
    failurePolicy: 'Fail',
    ...(params && { paramKind: { apiVersion: params.apiVersion, kind: params.kind } }),
    matchConstraints: {
      ...(within && { namespaceSelector: within }),
      resourceRules: resources.map((rule) => ({ ...rule, apiVersions: ['*'], operations })),
    },
    ...(callers && { matchConditions: [{ name: 'caller', expression: callers }] }),
    validations: validations.map((guard) => ({ ...guard, reason: 'Forbidden' })),
  };
  // Without its object, a policy that denies would deny everybody, whatever its `callers`.
  const paramRef = params && { name: params.name, namespace: params.namespace, parameterNotFoundAction: 'Allow' };
  const binding = { policyName: name, validationActions: ['Deny'], ...(paramRef && { paramRef }) };
  return [
    { ...POLICY, metadata: { name }, spec },
    { ...POLICY_BINDING, metadata: { name }, spec: binding },
  ];
}
