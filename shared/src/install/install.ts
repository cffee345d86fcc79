import pMap from 'p-map';
import { ConflictError, SlipwayError } from '../model/errors.ts';
import { resolveExposure } from './routing/resolve.ts';
import type { Cluster } from '../kube/cluster.ts';
import { type KubeObject, refOf } from '../kube/object.ts';
import { isType, TYPES } from '../kube/resources.ts';
import type { Settings } from '../config/settings.ts';
import { findSettings, settingsObject } from '../state/settings.ts';
import { asAdministrators } from './administrator.ts';
import { TOKEN_NAME } from './credential.ts';
import { grantsRights, isPartOf, listInstalled, placeOf, removeInstalled } from './inventory.ts';
import { resolveKinds } from './kinds.ts';
import { installationLabels } from '../kube/installation.ts';
import { chooseSettings, type InstallOptions } from './options.ts';
import { findApiServerPort } from './api-server.ts';
import { type Platform, recognisePlatforms } from './platforms.ts';
import { checkPreviewDefaults, relabelNamespaces } from './preview-defaults.ts';
import { policyObjects } from './policies.ts';
import { POLICY } from './policy.ts';
import { whenGateServes } from './gate/deployment.ts';
import { findGateConfig, gateConfigOf, gateObjects } from './gate/objects.ts';
import { chooseGate } from './gate/settings.ts';
import { roleObjects } from './roles.ts';
import { notesOnSignIn, signInConfigOf } from './sign-in.ts';

export interface Installation {
  /** In an order in which they can be applied. Secrets are among them, with their values. */
  objects: KubeObject[];
  settings: Settings;
  previous?: Settings;
  isUpdate: boolean;
  notes: string[];
}

/** What `install` would put in place. It only reads. */
export async function planInstallation(cluster: Cluster, options: InstallOptions): Promise<Installation> {
  const { client, systemNamespace } = cluster;
  const [previous, home, servesPolicies] = await Promise.all([
    findSettings(cluster),
    client.get({ ...TYPES.namespace, name: systemNamespace }),
    client.resource(POLICY),
  ]);
  if (!servesPolicies) {
    throw new SlipwayError('Slipway needs Kubernetes 1.30 or later, whose admission policies confine its credential.');
  }
  if (home?.metadata.deletionTimestamp) {
    throw new ConflictError(`The namespace ${systemNamespace} is still being deleted. Try again once it is gone.`);
  }
  const [exposed, platforms, apiServerPort] = await Promise.all([
    resolveExposure(cluster, options.exposure ?? {}, previous?.exposure),
    recognisePlatforms(client),
    findApiServerPort(client),
  ]);
  const settings = chooseSettings(options, { exposure: exposed.exposure, platforms, apiServerPort }, previous);
  const earlier = settings.signIn && previous?.signIn && (await findGateConfig(cluster));
  const signIn = signInConfigOf(settings, options, earlier?.signIn);
  const [kinds, gate] = await Promise.all([
    resolveKinds(client, settings),
    chooseGate(cluster, settings),
    checkPreviewDefaults(cluster, settings),
  ]);
  const ofGate = gate.isInstalled ? gateObjects(settings, gateConfigOf(settings, systemNamespace, signIn)) : [];
  const replaced = new Set(ofGate.map(placeOf));
  const objects = [
    // A namespace that was there before stays its owner's, and outlives `uninstall`.
    ...(!home || isPartOf(home, systemNamespace) ? [{ ...TYPES.namespace, metadata: { name: systemNamespace } }] : []),
    ...policyObjects(settings, systemNamespace, kinds, gate.isInstalled),
    ...exposed.objects.filter((object) => !replaced.has(placeOf(object))),
    ...roleObjects(settings, systemNamespace, kinds, gate.isInstalled),
    ...ofGate,
    settingsObject(settings, systemNamespace),
  ].map((object: KubeObject) => ({
    ...object,
    metadata: { ...object.metadata, labels: { ...object.metadata.labels, ...installationLabels(systemNamespace) } },
  }));
  const notes = [
    ...notesOn(platforms, settings),
    ...exposed.notes,
    ...gate.notes,
    ...notesOnSignIn(settings, previous),
    ...warningsOf(settings),
  ];
  return { objects, settings, previous, isUpdate: Boolean(previous), notes };
}

/** Sets the cluster up, or changes its settings. Safe to repeat, and to interrupt. */
export async function install(cluster: Cluster, options: InstallOptions): Promise<Installation> {
  try {
    const installation = await planInstallation(cluster, options);
    await putInPlace(cluster, installation);
    return installation;
  } catch (error) {
    throw asAdministrators(error, 'Installing');
  }
}

async function putInPlace(cluster: Cluster, { objects, settings, previous }: Installation): Promise<void> {
  const { client, systemNamespace } = cluster;
  const installed = await listInstalled(cluster, settings);
  const ours = new Set(installed.map(placeOf));
  await pMap(
    objects.filter((object) => !ours.has(placeOf(object))),
    async (object) => {
      const live = await client.get(refOf(object));
      if (!live || isPartOf(live, systemNamespace)) return;
      throw new ConflictError(`${placeOf(object)} exists and is not Slipway's. Choose another --system-namespace.`);
    },
  );

  // Before the settings, so that a repeat after an interruption still knows which keys to remove.
  await relabelNamespaces(cluster, settings, previous);

  // Policies come before the rights that they narrow, and the settings last, as they declare the installation usable.
  const waveOf = (object: KubeObject): number => {
    if (isType(object, TYPES.namespace)) return 0;
    return object === objects.at(-1) ? 4 : isType(object, TYPES.deployment) ? 3 : grantsRights(object) ? 2 : 1;
  };
  for (const wave of [0, 1, 2, 3, 4]) {
    const applied = await pMap(
      objects.filter((object) => waveOf(object) === wave),
      (object) => client.apply(object),
    );
    if (wave === 3 && applied.length) await whenGateServes(cluster);
  }

  const wanted = new Set(objects.map(placeOf));
  const stale = installed.filter((object) => !wanted.has(placeOf(object)) && object.metadata.name !== TOKEN_NAME);
  await removeInstalled(cluster, stale);
}

function notesOn(platforms: Platform[], settings: Settings): string[] {
  return platforms.map(({ name, needs, advice }) =>
    needs
      ? `Found ${name}, where ${needs.because}: ${needs.flag} is ${settings[needs.setting] ? 'on' : 'off, as you chose'}.`
      : `Found ${name}. ${advice}`,
  );
}

function warningsOf({ clusterKinds }: Settings): string[] {
  if (!clusterKinds.length) return [];
  const risk = clusterKinds.includes('ClusterRole')
    ? 'Any pull request can therefore grant itself any right on this cluster'
    : 'Such objects act on the whole cluster';
  return [`Environments may hold ${clusterKinds.join(', ')}. ${risk}. --no-allow-cluster-kind takes the consent back.`];
}
