// Takes the pictures in docs/images/portal-*.png anew.
import { join } from 'node:path';
import { connect, down, list, uninstall } from '@slipway/core';
import type { Browser } from 'playwright-core';
import { adminKubeconfig, builderEnv, mirrorEnv, toolsPath } from '../../harness/cluster.ts';
import setUp from '../../harness/global-setup.ts';
import { installSlipway } from '../../harness/slipway.ts';
import { launchBrowser, signIn } from '../browser.ts';
import { buildApp } from '../build-app.ts';
import { type Portal, startPortal } from '../start.ts';
import { repositories, stage } from './scene.ts';

const IMAGES = join(import.meta.dirname, '../../../docs/images');
// An installation of its own, so that the list holds nothing else.
const systemNamespace = 'slipway-screenshots';
const PORT_POOL = ['--l4', 'traefik', '--l4-ports', '20039-20039', '--l4-service', systemNamespace];

async function photograph(portal: Portal, { ready, failed }: Awaited<ReturnType<typeof stage>>): Promise<void> {
  const views = [
    { name: 'list', path: '/previews', text: 'Add a dark theme', height: 550, colorScheme: 'light' },
    { name: 'detail', path: `/previews/local/${ready}`, text: '120 calls', height: 1060, colorScheme: 'light' },
    { name: 'failed', path: `/previews/local/${failed}`, text: 'Last rollout', height: 950, colorScheme: 'dark' },
  ] as const;
  const browser = await launchBrowser();
  try {
    for (const { name, path, text, height, colorScheme } of views) {
      const { page } = await signIn(browser, portal, path, {
        colorScheme,
        viewport: { width: 1440, height },
        deviceScaleFactor: 1.5,
      });
      await page.getByText(text).first().waitFor();
      await page.mouse.move(1430, 5);
      await page.screenshot({ path: join(IMAGES, `portal-${name}.png`), animations: 'disabled' });
      await page.close();
    }
    await photographLaunchForm(browser, portal);
  } finally {
    await browser.close();
  }
}

async function photographLaunchForm(browser: Browser, portal: Portal): Promise<void> {
  const { cluster, name } = await portal.launch('guest', { entityRef: 'shop', vars: { currency: 'CHF' } });
  const { page } = await signIn(browser, portal, `/previews/${cluster}/${name}`, { deviceScaleFactor: 1.25 });
  await page.getByRole('button', { name: 'Update' }).click();
  await page.getByText('This updates').waitFor();
  await page.getByRole('dialog').screenshot({ path: join(IMAGES, 'portal-launch.png'), animations: 'disabled' });
}

Object.assign(process.env, builderEnv, mirrorEnv, { PATH: toolsPath });
const [tearDown] = await Promise.all([setUp(), buildApp()]);
const { kubeconfig: kubeconfigFile } = await installSlipway(systemNamespace, PORT_POOL);
const cluster = connect({ kubeconfigFile: adminKubeconfig, systemNamespace });
let portal: Portal | undefined;
try {
  portal = await startPortal({ app: true, cluster: { kubeconfigFile, systemNamespace }, repositories });
  await photograph(portal, await stage(cluster));
} finally {
  await portal?.stop();
  await Promise.all((await list(cluster)).map(({ name }) => down(cluster, name, { wait: true })));
  await uninstall(cluster);
  await cluster.close();
  await tearDown?.();
}
