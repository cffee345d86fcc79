import { tmpdir } from 'node:os';
import { type BackendFeature, coreServices, createBackendPlugin } from '@backstage/backend-plugin-api';
import { actionsRegistryServiceRef } from '@backstage/backend-plugin-api/alpha';
import { catalogServiceRef } from '@backstage/plugin-catalog-node';
import { PLUGIN_ID } from '@slipway/core/browser';
import { createGate } from './access/gate.ts';
import { Ownership } from './access/ownership.ts';
import { createRouter } from './api/router.ts';
import { Background } from './background.ts';
import { Fleet } from './clusters/fleet.ts';
import { GitHub } from './github.ts';
import { Launcher } from './launch/launcher.ts';
import { recoverLaunches } from './launch/recovery.ts';
import { Repositories } from './launch/repositories.ts';
import { LaunchStore } from './launch/store.ts';
import { registerActions } from './registered-actions.ts';
import { readSettings } from './settings.ts';
import { createSweep } from './sweep.ts';

export const slipwayPlugin: BackendFeature = createBackendPlugin({
  pluginId: PLUGIN_ID,
  register(registration) {
    registration.registerInit({
      deps: {
        actions: actionsRegistryServiceRef,
        auditor: coreServices.auditor,
        auth: coreServices.auth,
        catalog: catalogServiceRef,
        config: coreServices.rootConfig,
        database: coreServices.database,
        discovery: coreServices.discovery,
        httpAuth: coreServices.httpAuth,
        httpRouter: coreServices.httpRouter,
        lifecycle: coreServices.lifecycle,
        logger: coreServices.logger,
        permissions: coreServices.permissions,
        permissionsRegistry: coreServices.permissionsRegistry,
        reader: coreServices.urlReader,
        rootLifecycle: coreServices.rootLifecycle,
        scheduler: coreServices.scheduler,
        userInfo: coreServices.userInfo,
      },
      async init(services) {
        const { config, database, httpRouter, lifecycle, logger, reader, rootLifecycle, scheduler } = services;
        const settings = readSettings(config);
        const github = new GitHub(config, settings.githubHost);
        const workingDirectory = config.getOptionalString('backend.workingDirectory') ?? tmpdir();
        const parts = {
          ...services,
          settings,
          github,
          background: new Background(),
          fleet: new Fleet(settings.clusters),
          launches: await LaunchStore.open(database),
          ownership: new Ownership(services),
          repositories: new Repositories(reader, github, workingDirectory),
        };
        const { background, fleet } = parts;
        const sweep = createSweep(parts);
        httpRouter.use(createRouter({ ...parts, sweep, gate: createGate(parts), launcher: new Launcher(parts) }));
        registerActions(parts);

        void background.run((signal) => fleet.follow(logger, signal));
        // Before the plugin's own hooks, among which is the one that closes the database.
        rootLifecycle.addBeforeShutdownHook(() => background.stop());
        lifecycle.addShutdownHook(() => fleet.close());

        await scheduler.scheduleTask({
          id: 'slipway-recover-launches',
          scope: 'local',
          frequency: { seconds: 5 },
          timeout: { minutes: 2 },
          fn: () => recoverLaunches(parts),
        });
        if (!settings.sweep.enabled) return;
        await scheduler.scheduleTask({
          ...settings.sweepSchedule,
          id: 'slipway-sweep',
          fn: async (signal) => void (await sweep({ signal })),
        });
      },
    });
  },
});
