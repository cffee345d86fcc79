import type { V1Container, V1EnvVar, V1Probe } from '@kubernetes/client-node';
import { parseDuration } from '../model/duration.ts';
import { digest } from '../kube/names.ts';
import { literal } from '../kube/workloads.ts';
import type { Container, Engine } from '../config/engine.ts';
import { holdsSecret, isSecretReference, replaceReferences } from '../config/references.ts';
import type { PlanContext } from '../config/context.ts';

/** The Secret that holds an engine's secret variables. Planning a container adds to it. */
export interface EnvSecret {
  name: string;
  data: Record<string, string>;
}

export function planContainer(
  name: string,
  container: Container,
  secret: EnvSecret,
  { valueOf }: PlanContext,
): V1Container {
  const env = new Map<string, V1EnvVar>();
  const fromSecret = (variable: string, value: string): void => {
    const key = `${name}.${variable}`;
    secret.data[key] = Buffer.from(value).toString('base64');
    env.set(variable, { name: variable, valueFrom: { secretKeyRef: { name: secret.name, key } } });
  };
  // The kubelet expands $(NAME) and $$. Escaping them keeps the user's text as written, and leaves that
  // expansion for putting a secret into an argument without putting it into the pod's spec.
  const literal = (text: string): string =>
    replaceReferences(text.replace(/\$(?=[$(]|\0(secrets|generated)\.)/g, '$$$$'), (reference) => {
      if (!isSecretReference(reference)) return valueOf(reference);
      const variable = `SLIPWAY_SECRET_${digest(reference, 8).toUpperCase()}`;
      fromSecret(variable, valueOf(reference));
      return `$(${variable})`;
    });

  for (const [variable, value] of Object.entries(container.env).sort(([a], [b]) => (a < b ? -1 : 1))) {
    if (holdsSecret(value)) fromSecret(variable, replaceReferences(value, valueOf));
    else env.set(variable, { name: variable, value: literal(value) });
  }
  const [command, args] = [container.command?.map(literal), container.args?.map(literal)];
  const [runAsUser, runAsGroup] = container.user?.split(':').map(Number) ?? [];
  return {
    name,
    image: container.image,
    imagePullPolicy: container.pullPolicy,
    command,
    args,
    workingDir: container.workingDir,
    env: env.size ? [...env.values()] : undefined,
    resources: container.resources as V1Container['resources'],
    securityContext: container.user ? { runAsUser, runAsGroup } : undefined,
  };
}

/** `refuse` throws, for a check that has no port to try. */
export function planProbe({ kind, ready, ports }: Engine, refuse: (message: string) => never): V1Probe | undefined {
  if (ready === false || kind === 'job') return undefined;
  const timeoutSeconds = Math.ceil(parseDuration(ready?.timeout ?? '3s', 'ready.timeout') / 1000);
  const timing = { periodSeconds: 1, timeoutSeconds, failureThreshold: 5 };
  const command = ready?.command?.map(literal);
  if (command) return { exec: { command }, ...timing };
  const port =
    typeof ready?.port === 'string'
      ? ports[ready.port]?.port
      : (ready?.port ?? Object.values(ports).find(({ protocol }) => protocol === 'tcp')?.port);
  if (!port && ready?.port) refuse(`names the port "${ready.port}", which is not under "ports"`);
  if (!port) return ready?.http || ready?.grpc ? refuse('needs a TCP port to check') : undefined;
  if (ready?.http) return { httpGet: { path: ready.http, port }, ...timing };
  if (ready?.grpc) return { grpc: { port, service: ready.grpc === true ? undefined : ready.grpc }, ...timing };
  return { tcpSocket: { port }, ...timing };
}
