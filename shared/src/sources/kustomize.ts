import path from 'node:path';
import { parse } from 'yaml';
import { InputError, type SourcePosition } from '../model/errors.ts';
import type { PlannedObject } from '../config/context.ts';
import { isMapping, readDocuments } from './documents.ts';
import { KUSTOMIZATIONS, parseObjects } from './manifests.ts';
import { Workspace } from './workspace.ts';
import { checkRemote } from './remotes.ts';
import type { SourceContext } from './rendering.ts';
import { resolvePath } from '../config/checkout.ts';

const MAX_FOLDERS = 200;
const ORIGIN = 'config.kubernetes.io/origin';
const REMOTE = /^([a-z][-+a-z]*:(\/\/|:)|[-\w]+@|github\.com[/:])/i;

type Role = 'resource' | 'plugin' | 'yaml' | 'file' | 'keyed file';

/** The fields that name a file, a folder or an address, in a kustomization or in a built-in plugin's config. */
const ROLES: [RegExp, Role][] = [
  [/^(resources|bases|components)$/, 'resource'],
  [/^(generators|transformers|validators)$/, 'plugin'],
  [
    /^(crds|configurations|patchesstrategicmerge|paths|targetfilepath|((patches|patchesjson6902|replacements|openapi)\.)?path)$/,
    'yaml',
  ],
  [/^((configmap|secret)generator\.)?envs?$/, 'file'],
  [/^((configmap|secret)generator\.)?files$/, 'keyed file'],
];

export function renderKustomization(folder: string, context: SourceContext): Promise<PlannedObject[]> {
  return Workspace.use(context, async (workspace) => {
    const top = await new Copier(workspace, context).folder(folder, context.from, true);
    const output = await workspace.run('kustomize', ['build', path.join(workspace.root, 'repository', top)]);
    return parseObjects(output, top).map(({ object }) => {
      const { [ORIGIN]: noted = '', ...annotations } = object.metadata.annotations ?? {};
      const origin = parse(noted) as { path?: string; configuredIn?: string; repo?: string } | null;
      object.metadata.annotations = Object.keys(annotations).length ? annotations : undefined;
      const file = origin?.repo ? '.' : (origin?.path ?? origin?.configuredIn ?? '.');
      return { object, origin: { file: REMOTE.test(file) ? top : path.posix.join(top, file) } };
    });
  });
}

/**
 * Copies a kustomization and all that it names. Whatever can name a path is written out afresh as JSON, so Kustomize
 * follows exactly the paths that were checked.
 */
class Copier {
  readonly #workspace: Workspace;
  readonly #context: SourceContext;
  readonly #folders = new Set<string>();
  readonly #isConfig = new Map<string, boolean>();
  readonly #budget = { weight: 0 };

  constructor(workspace: Workspace, context: SourceContext) {
    this.#workspace = workspace;
    this.#context = context;
  }

  /** Returns the folder's real path in the checkout. */
  async folder(named: string, from: SourcePosition, isTop = false): Promise<string> {
    const { checkout } = this.#context.spec;
    const { isFolder } = await checkout.entry(named, from);
    const real = path.relative(
      checkout.root,
      (await checkout.locate(isFolder ? named : path.posix.dirname(named), from))!,
    );
    const folder = real.split(path.sep).join('/') || '.';
    if (this.#folders.has(folder)) return folder;
    if (this.#folders.add(folder).size > MAX_FOLDERS)
      throw new InputError({ ...from, message: `This uses more than the limit of ${MAX_FOLDERS} kustomizations.` });
    const candidates = KUSTOMIZATIONS.map((name) => path.posix.join(folder, name));
    const found = await Promise.all(candidates.map((file) => checkout.locate(file, from)));
    const file = candidates.find((_, index) => found[index]);
    if (!file)
      throw new InputError({
        ...from,
        message: `${folder} has no kustomization.yaml. Plain files go under "manifests".`,
      });

    const [config = {}] = await this.#configs(await checkout.text(file, from), file, folder);
    if (isTop && isMapping(config))
      config.buildMetadata = [...new Set([config.buildMetadata ?? [], 'originAnnotations'].flat())];
    await this.#write(file, JSON.stringify(config), from);
    return folder;
  }

  /** A file that is a config in one place must not be put back unchecked from another. */
  async #write(file: string, content: string | Buffer, from: SourcePosition): Promise<void> {
    const isConfig = typeof content === 'string';
    if ((this.#isConfig.get(file) ?? isConfig) !== isConfig) {
      throw new InputError({ ...from, message: `${file} is used both as Kustomize's own config and as content.` });
    }
    this.#isConfig.set(file, isConfig);
    this.#workspace.count(content.length);
    await this.#workspace.write(path.join('repository', file), content);
  }

  async #configs(text: string, file: string, folder: string): Promise<unknown[]> {
    const configs: unknown[] = [];
    for (const { value, where } of readDocuments(text, file, 'kubectl', this.#budget)) {
      const visit = async (node: unknown, at: PropertyKey[]): Promise<unknown> => {
        // Go matches a field's name in any case.
        const field = at
          .filter((step) => typeof step === 'string')
          .join('.')
          .toUpperCase()
          .toLowerCase();
        if (
          /^helm(chart|globals)/.test(field) ||
          (field === 'kind' && /^(HelmChartInflationGenerator|\w*List)$/.test(String(node)))
        ) {
          throw new InputError({
            ...where(at),
            message: 'Slipway lets Kustomize run no Helm chart or list of plugins. Name a chart in a "helm" source.',
          });
        }
        const role = ROLES.find(([fields]) => fields.test(field))?.[1];
        if (typeof node === 'string') return role && node ? this.#follow(node, role, folder, where(at)) : node;
        if (!node || typeof node !== 'object') return node;
        const copy = (Array.isArray(node) ? [] : Object.create(null)) as Record<PropertyKey, unknown>;
        for (const [key, child] of Array.isArray(node) ? node.entries() : Object.entries(node))
          copy[key] = await visit(child, [...at, key]);
        return copy;
      };
      configs.push(await visit(value, []));
    }
    return configs;
  }

  /** Copies what an entry names, and returns the entry as the copy needs it. */
  async #follow(entry: string, role: Role, folder: string, from: SourcePosition): Promise<string> {
    const {
      spec: { checkout },
      request: { allowedRemotes },
    } = this.#context;
    const asJson = async (text: string, file: string): Promise<string> =>
      (await this.#configs(text, file, folder)).map((config) => JSON.stringify(config)).join('\n---\n');
    const isInline = !REMOTE.test(entry) && /^\s*\{|:\s/.test(entry);
    if (isInline && role === 'plugin') return asJson(entry, from.file);
    if (isInline && role === 'yaml') return (readDocuments(entry, from.file, 'kubectl', this.#budget), entry);

    const key = role === 'keyed file' ? entry.slice(0, entry.indexOf('=') + 1) : '';
    const written = entry.slice(key.length);
    if (REMOTE.test(written)) {
      checkRemote(written, allowedRemotes, from);
      if (/^(git::)?file:/i.test(written))
        throw new InputError({ ...from, message: `${written} leads outside the repository.` });
      return entry;
    }
    let file = resolvePath(folder, written);
    if (path.posix.isAbsolute(file) || /^\.\.(\/|$)/.test(file))
      throw new InputError({ ...from, message: `${written} leads outside the repository.` });
    if (!(await checkout.entry(file, from)).isFolder) {
      const content =
        role === 'plugin' ? await asJson(await checkout.text(file, from), file) : await checkout.bytes(file, from);
      if (role === 'resource' || role === 'yaml')
        readDocuments(await checkout.text(file, from), file, 'kubectl', this.#budget);
      await this.#write(file, content, from);
    } else if (role === 'plugin' && allowedRemotes) {
      throw new InputError({
        ...from,
        message: `On this server a plugin's config must be a file, and ${file} is a folder.`,
      });
    } else file = await this.folder(file, from);
    // Without the dot, a path such as github.com/a/b would be fetched.
    return `${key}./${path.posix.relative(folder, file)}`;
  }
}
