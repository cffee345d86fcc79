import { type BackendFeature, coreServices, createBackendModule } from '@backstage/backend-plugin-api';
import { scaffolderActionsExtensionPoint } from '@backstage/plugin-scaffolder-node';
import { createEnvironmentAction, deleteEnvironmentAction } from './actions.ts';
import { createClient } from './client.ts';
import { createDeadTaskCheck, recoversTasks } from './dead-tasks.ts';

const slipwayScaffolderModule: BackendFeature = createBackendModule({
  pluginId: 'scaffolder',
  moduleId: 'slipway',
  register(registration) {
    registration.registerInit({
      deps: {
        auth: coreServices.auth,
        config: coreServices.rootConfig,
        database: coreServices.database,
        discovery: coreServices.discovery,
        scaffolder: scaffolderActionsExtensionPoint,
        scheduler: coreServices.scheduler,
      },
      async init({ auth, config, database, discovery, scaffolder, scheduler }) {
        const call = createClient(auth, discovery);
        scaffolder.addActions(
          createEnvironmentAction(call, config.getOptionalString('app.baseUrl') ?? ''),
          deleteEnvironmentAction(call),
        );
        if (recoversTasks(config)) return;
        await scheduler.scheduleTask({
          id: 'slipway-end-dead-tasks',
          scope: 'local',
          // The scaffolder makes its tables after its modules have started.
          initialDelay: { seconds: 5 },
          frequency: { seconds: 5 },
          timeout: { minutes: 1 },
          fn: createDeadTaskCheck(await database.getClient(), scheduler),
        });
      },
    });
  },
});

export default slipwayScaffolderModule;
