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
import { Removals } from './clusters/removals.ts';
import { openDatabase } from './database.ts';
import { GitHub } from './github.ts';
import { Checkouts } from './launch/checkouts.ts';
import { LaunchForms } from './launch/form.ts';
import { Launcher } from './launch/launcher.ts';
import { Repositories } from './launch/repositories.ts';
import { LaunchRunner } from './launch/runner.ts';
import { LaunchStore } from './launch/store.ts';
import { PullRequests } from './pull-requests.ts';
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
        const checkouts = new Checkouts(config.getOptionalString('backend.workingDirectory') ?? tmpdir());
        const knex = await openDatabase(database);
        const parts = {
          ...services,
          settings,
          github,
          background: new Background(),
          fleet: new Fleet(settings.clusters),
          launches: new LaunchStore(knex),
          removals: new Removals(knex),
          ownership: new Ownership(services),
          repositories: new Repositories(reader, github, checkouts),
        };
        const { background, fleet, launches, removals } = parts;
        const sweep = createSweep(parts);
        const runner = new LaunchRunner(parts);
        const launcher = new Launcher({ ...parts, runner });
        const forms = new LaunchForms({ ...parts, launcher });
        const pullRequests = new PullRequests(parts);
        httpRouter.use(createRouter({ ...parts, sweep, gate: createGate(parts), launcher, forms, pullRequests }));
        registerActions(parts);

        void background.run((signal) => removals.follow(fleet, logger, signal));
        void background.run((signal) => fleet.follow(logger, signal));
        // Before the plugin's own hooks, among which is the one that closes the database.
        rootLifecycle.addBeforeShutdownHook(() => background.stop());
        lifecycle.addShutdownHook(() => fleet.close());

        await scheduler.scheduleTask({
          id: 'slipway-recover-launches',
          scope: 'local',
          frequency: { seconds: 3 },
          timeout: { minutes: 2 },
          fn: () => runner.resumeOrphans(),
        });
        await scheduler.scheduleTask({
          id: 'slipway-clear-up',
          // Each replica has a disk of its own.
          scope: 'local',
          frequency: { seconds: 15 },
          timeout: { minutes: 10 },
          fn: async () =>
            void (await Promise.all([checkouts.removeAbandoned(launches), launches.forgetOld(), removals.forgetOld()])),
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
