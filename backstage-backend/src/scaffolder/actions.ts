import { setTimeout as sleep } from 'node:timers/promises';
import { createTemplateAction, type ScaffolderActionsExtensionPoint } from '@backstage/plugin-scaffolder-node';
import type { EnvironmentPage, Launch } from '@slipway/core/browser';
import type { Call } from './client.ts';
import { readLaunch } from './read-launch.ts';
import { errorForTask, progressForTask } from './task-log.ts';

type Action = Parameters<ScaffolderActionsExtensionPoint['addActions']>[number];

export const CREATE_ACTION = 'slipway:environment:create';
const POLL_EVERY = 500;

export function createEnvironmentAction(call: Call, portalUrl: string): Action {
  return createTemplateAction({
    id: CREATE_ACTION,
    description: "Launches a preview environment of a catalog component as the template's user, and waits for it.",
    supportsDryRun: true,
    schema: {
      input: {
        entityRef: (z) => z.string().describe('A component with the annotation github.com/project-slug'),
        ref: (z) => z.string().optional().describe('A branch, tag or commit. Default: the default branch'),
        name: (z) => z.string().optional().describe("Tells the user's environments apart. Default: ref"),
        vars: (z) =>
          z
            .record(z.string(), z.union([z.string(), z.number(), z.boolean()]))
            .optional()
            .describe('Values for the variables that the repository reads. Default: those of its last launch'),
        ttl: (z) => z.string().optional().describe('Its lifetime, such as 4h'),
        cluster: (z) => z.string().optional().describe('A name from slipway.clusters. Default: the first'),
      },
      output: {
        name: (z) => z.string().describe("The environment's name"),
        cluster: (z) => z.string().describe('The cluster that it is on'),
        link: (z) =>
          z.string().describe('Leads through the portal to its first web endpoint, for those who may see it'),
        url: (z) =>
          z
            .string()
            .optional()
            .describe('Its first web endpoint. Whoever opens the task sees what the template shows of it'),
      },
    },
    async handler(ctx) {
      if (ctx.isDryRun) return void ctx.logger.info(`Would launch ${ctx.input.entityRef}.`);
      const credentials = await ctx.getInitiatorCredentials();
      const given = ctx.input.vars;
      const vars = given && Object.fromEntries(Object.entries(given).map(([key, value]) => [key, String(value)]));
      // A task that is resumed after a restart follows the launch that it had started.
      const { id, link } = await ctx.checkpoint({
        key: `slipway.launch.${ctx.step?.id}.${JSON.stringify(ctx.each ?? '')}`,
        async fn() {
          const started = (await (
            await call(credentials, 'POST', '/launches', { ...ctx.input, vars })
          ).json()) as Launch;
          return { id: started.id, link: `${portalUrl}/previews/${started.cluster}/${started.name}` };
        },
      });
      ctx.logger.info(`The launch goes on if the portal restarts or your sign-in expires. Follow it at ${link}`);
      let launch: Launch;
      let shown = 0;
      do {
        await sleep(POLL_EVERY);
        if (ctx.signal?.aborted) {
          await call(credentials, 'POST', `/launches/${id}/cancel`);
          throw new Error('The task was cancelled, so its launch is being stopped.');
        }
        launch = await readLaunch(() => call(credentials, 'GET', `/launches/${id}`), link);
        const lines = progressForTask(launch);
        for (const line of lines.slice(shown)) ctx.logger.info(line);
        shown = lines.length;
      } while (launch.state === 'running');
      if (launch.state === 'failed') throw new Error(errorForTask(launch, link));
      ctx.output('name', launch.name);
      ctx.output('cluster', launch.cluster);
      ctx.output('link', `${link}?open`);
      if (launch.url) ctx.output('url', launch.url);
    },
  });
}

export function deleteEnvironmentAction(call: Call): Action {
  return createTemplateAction({
    id: 'slipway:environment:delete',
    description: "Deletes a preview environment as the template's user.",
    supportsDryRun: true,
    schema: {
      input: {
        name: (z) =>
          z
            .string()
            .regex(/^[a-z0-9-]+$/)
            .describe("The environment's name"),
        cluster: (z) =>
          z
            .string()
            .regex(/^\w[\w.-]*$/)
            .optional()
            .describe('A name from slipway.clusters. Default: the first'),
      },
    },
    async handler(ctx) {
      const { name } = ctx.input;
      if (ctx.isDryRun) return void ctx.logger.info(`Would delete ${name}.`);
      const credentials = await ctx.getInitiatorCredentials();
      const cluster =
        ctx.input.cluster ??
        ((await (await call(credentials, 'GET', '/environments?limit=1')).json()) as EnvironmentPage).clusters[0]!.name;
      await call(credentials, 'DELETE', `/environments/${cluster}/${name}`);
      ctx.logger.info(`Deleted ${name}.`);
    },
  });
}
