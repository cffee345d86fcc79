// Code that few runs use goes into files of its own, each loaded when one of its exports is first read.
// docs/performance.md records what that saves at start-up.
import { readdirSync } from 'node:fs';
import { createRequire } from 'node:module';
import path from 'node:path';
import type { BuildOptions, Plugin } from 'esbuild';

interface Deferred {
  file: string;
  /** A package's name, or a path. */
  from: string;
  names: string[];
}

const ROOT = path.join(import.meta.dirname, '../..');
const CLIENT = path.join(ROOT, 'node_modules/@kubernetes/client-node/dist');
const KUBECONFIG_READER = /client-node[\\/]dist[\\/](config|\w+_auth)\.js$/;
const CORE = path.join(ROOT, 'shared/src');

/** What the Kubernetes client's kubeconfig reader imports at once, and uses only for rare kinds of kubeconfig or never. */
const OF_CLIENT: Deferred[] = [
  { file: 'kube-api', from: path.join(CLIENT, 'gen/index.js'), names: ['createConfiguration', 'ServerConfiguration'] },
  { file: 'kube-api', from: 'node-fetch', names: ['Headers'] },
  { file: 'kube-proxies', from: 'socks-proxy-agent', names: ['SocksProxyAgent'] },
  { file: 'kube-proxies', from: 'hpagent', names: ['HttpProxyAgent', 'HttpsProxyAgent'] },
  { file: 'kube-sign-in', from: 'openid-client', names: ['discovery', 'refreshTokenGrant'] },
  { file: 'kube-sign-in', from: 'jsonpath-plus', names: ['JSONPath'] },
];

/** The core's large libraries, and the text of the programs that it runs in a cluster. */
function deferredOfCore(): Deferred[] {
  const programs = readdirSync(CORE, { recursive: true, encoding: 'utf8' })
    .filter((file) => file.endsWith('.generated.ts'))
    .map((file) => path.join(CORE, file));
  return ['dockerfile-ast', 'protobufjs', 'tar', ...programs.sort()].map((from) => ({
    file: path.isAbsolute(from) ? path.relative(CORE, from).replace(/\W/g, '-').replace('-generated-ts', '') : from,
    from,
    names: Object.keys(createRequire(import.meta.url)(from)).filter((name) => name !== 'default'),
  }));
}

/** `plugin` turns those imports into getters, and `entries` builds the files that the getters load. */
export function deferImports(): { plugin: Plugin; entries: Pick<BuildOptions, 'entryPoints' | 'plugins'> } {
  const ofCore = deferredOfCore();
  const all = [...OF_CLIENT, ...ofCore];
  const plugin: Plugin = {
    name: 'deferred-imports',
    setup(build) {
      build.onResolve({ filter: /./, namespace: 'deferred' }, ({ path }) => ({ path, external: true }));
      build.onResolve({ filter: /./ }, ({ path: specifier, importer, resolveDir }) => {
        const candidates = importer.startsWith(CORE) ? ofCore : KUBECONFIG_READER.test(importer) ? OF_CLIENT : [];
        const found = candidates.find(({ from }) => from === specifier || from === path.join(resolveDir, specifier));
        return found && { path: `${found.file}/${found.names[0]}`, namespace: 'deferred', pluginData: found };
      });
      build.onLoad({ filter: /./, namespace: 'deferred' }, ({ pluginData }) => {
        const { file, names } = pluginData as Deferred;
        const getters = names.map((name) => `get ${name}() { return require('./${file}.cjs').${name}; }`);
        return { contents: `module.exports = { ${getters.join(', ')} };` };
      });
    },
  };
  const entries: Plugin = {
    name: 'deferred-entries',
    setup(build) {
      build.onResolve({ filter: /./ }, ({ path, kind }) =>
        kind === 'entry-point' ? { path, namespace: 'entry' } : undefined,
      );
      build.onLoad({ filter: /./, namespace: 'entry' }, (entry) => ({
        contents: all
          .filter(({ file }) => file === entry.path)
          .map(({ from, names }) => `export { ${names.join(', ')} } from ${JSON.stringify(from)};`)
          .join('\n'),
        resolveDir: CLIENT,
      }));
    },
  };
  return { plugin, entries: { entryPoints: [...new Set(all.map(({ file }) => file))], plugins: [entries] } };
}
