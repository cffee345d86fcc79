import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { render } from '../../shared/src/commands/render.ts';
import { settingsSchema } from '../../shared/src/config/settings.ts';
import { connect } from '../../shared/src/kube/cluster.ts';
import { targetOf } from '../../shared/src/kube/names.ts';
import { beginRendering } from '../../shared/src/sources/render.ts';
import { loadSpec } from '../../shared/src/sources/spec.ts';

/**
 * The planner's input for a repository with these files, made with no cluster. An object is written as JSON, which is
 * YAML too. The options are laid over a pull request's first deploy on an installation with default settings.
 */
export async function planInputOf(files, { request = {}, settings = {}, state = {}, seed = 'seed' } = {}) {
  const directory = mkdtempSync(join(tmpdir(), 'plan-'));
  try {
    for (const [file, content] of Object.entries(files)) {
      mkdirSync(dirname(join(directory, file)), { recursive: true });
      writeFileSync(join(directory, file), typeof content === 'string' ? content : JSON.stringify(content));
    }
    const cluster = connect({ systemNamespace: 'slipway-system' });
    const whole = { identity: { repo: 'acme/shop', pr: 7 }, commit: { sha: 'c0ffee1' }, directory, ...request };
    const target = targetOf(cluster, whole.identity);
    const spec = await loadSpec(whole, target);
    const installed = settingsSchema.parse({ salt: 's'.repeat(32), exposure: { domain: 'preview.test' }, ...settings });
    return await render(cluster, {
      request: whole,
      target,
      spec,
      facts: { settings: installed, hasDefaultStorage: true },
      seed,
      renderSources: beginRendering(spec, whole, cluster.client),
      state: { kept: {}, masks: [], timeline: [], ...state },
      claims: {},
    });
  } finally {
    rmSync(directory, { recursive: true });
  }
}
