import { type BackendFeature, coreServices, createBackendModule } from '@backstage/backend-plugin-api';
import { scaffolderActionsExtensionPoint } from '@backstage/plugin-scaffolder-node';
import { createEnvironmentAction, deleteEnvironmentAction } from './actions.ts';
import { createClient } from './client.ts';

const slipwayScaffolderModule: BackendFeature = createBackendModule({
  pluginId: 'scaffolder',
  moduleId: 'slipway',
  register(registration) {
    registration.registerInit({
      deps: {
        auth: coreServices.auth,
        config: coreServices.rootConfig,
        discovery: coreServices.discovery,
        scaffolder: scaffolderActionsExtensionPoint,
      },
      async init({ auth, config, discovery, scaffolder }) {
        const call = createClient(auth, discovery);
        scaffolder.addActions(
          createEnvironmentAction(call, config.getOptionalString('app.baseUrl') ?? ''),
          deleteEnvironmentAction(call),
        );
      },
    });
  },
});

export default slipwayScaffolderModule;
