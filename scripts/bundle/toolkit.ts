import type { Plugin } from 'esbuild';

/** The Actions toolkit loads an undici of its own at start, for one method that nothing here calls. */
export const dropToolkitUndici: Plugin = {
  name: 'drop-toolkit-undici',
  setup(build) {
    build.onResolve({ filter: /^undici$/ }, ({ path, importer }) =>
      importer.includes('@actions') ? { path, namespace: 'dropped' } : undefined,
    );
    build.onLoad({ filter: /./, namespace: 'dropped' }, () => ({ contents: 'export const ProxyAgent = undefined;' }));
  },
};
