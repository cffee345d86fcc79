// docs/performance.md records what each of these saves at start-up.
import path from 'node:path';
import type { BuildOptions, Plugin } from 'esbuild';

const CLIENT = 'node_modules/@kubernetes/client-node/dist';

/** What the Kubernetes client's kubeconfig reader imports at once, and uses only for rare kinds of kubeconfig or never. */
const DEFERRED = [
  { file: 'kube-api', from: './gen/index.js', names: ['createConfiguration', 'ServerConfiguration'] },
  { file: 'kube-api', from: 'node-fetch', names: ['Headers'] },
  { file: 'kube-proxies', from: 'socks-proxy-agent', names: ['SocksProxyAgent'] },
  { file: 'kube-proxies', from: 'hpagent', names: ['HttpProxyAgent', 'HttpsProxyAgent'] },
  { file: 'kube-sign-in', from: 'openid-client', names: ['discovery', 'refreshTokenGrant'] },
  { file: 'kube-sign-in', from: 'jsonpath-plus', names: ['JSONPath'] },
];
const IMPORTERS = /client-node[\\/]dist[\\/](config|\w+_auth)\.js$/;

/** Turns each of those imports into getters that load a file of its own on first use. */
export const deferUnusedImports: Plugin = {
  name: 'defer-unused-imports',
  setup(build) {
    build.onResolve({ filter: /./, namespace: 'deferred' }, ({ path }) => ({ path, external: true }));
    build.onResolve(
      { filter: new RegExp(`^(${DEFERRED.map(({ from }) => from).join('|')})$`) },
      ({ path, importer }) => (IMPORTERS.test(importer) ? { path, namespace: 'deferred' } : undefined),
    );
    build.onLoad({ filter: /./, namespace: 'deferred' }, ({ path }) => {
      const { file, names } = DEFERRED.find(({ from }) => from === path)!;
      const getters = names.map((name) => `get ${name}() { return require('./${file}.cjs').${name}; }`);
      return { contents: `module.exports = { ${getters.join(', ')} };` };
    });
  },
};

/** The build of the files that those getters load. */
export function deferredEntries(root: string): Pick<BuildOptions, 'entryPoints' | 'plugins'> {
  const entries: Plugin = {
    name: 'deferred-entries',
    setup(build) {
      build.onResolve({ filter: /^kube-/ }, ({ path }) => ({ path, namespace: 'entry' }));
      build.onLoad({ filter: /./, namespace: 'entry' }, (entry) => ({
        contents: DEFERRED.filter(({ file }) => file === entry.path)
          .map(({ from, names }) => `export { ${names.join(', ')} } from '${from}';`)
          .join('\n'),
        resolveDir: path.join(root, CLIENT),
      }));
    },
  };
  return { entryPoints: [...new Set(DEFERRED.map(({ file }) => file))], plugins: [entries] };
}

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
