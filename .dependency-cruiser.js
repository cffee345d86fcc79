/** The core's folders. Each may import only from those before it. */
const LAYERS = [
  'model',
  'kube',
  'config',
  'images',
  'sources',
  'chains',
  'routing',
  'plan',
  'state',
  'rollout',
  'install',
  'commands',
  'github',
];

const folders = (names) => `^shared/src/(${names.join('|')})/`;
const ENTRY_POINTS = '^shared/src/(index|browser)\\.ts$';

const layerRules = LAYERS.slice(0, -1).map((layer, index) => ({
  name: `layer-${layer}`,
  comment: `${layer}/ may import only from the folders before it in: ${LAYERS.join(', ')}.`,
  from: { path: folders([layer]) },
  to: { path: folders(LAYERS.slice(index + 1)) },
}));

const rules = [
  ...layerRules,
  {
    name: 'unknown-folder',
    comment: 'Every file of the core belongs to one of the layers.',
    module: { path: '^shared/src/', pathNot: [folders(LAYERS), ENTRY_POINTS], numberOfDependentsLessThan: 100 },
    from: {},
  },
  {
    name: 'not-through-entry-point',
    comment: 'The entry points export every layer, so importing one would get round the order.',
    from: { path: folders(LAYERS) },
    to: { path: ENTRY_POINTS },
  },
  {
    name: 'model-is-pure',
    comment: "model/ also runs in a browser, so it imports none of Node's modules, and only packages that run there.",
    from: { path: '^shared/src/(model/|browser\\.ts$)' },
    to: { pathNot: ['^shared/src/model/', '^node_modules/(parse-duration|strip-ansi|zod)/'] },
  },
  { name: 'no-cycle', from: {}, to: { circular: true } },
  {
    name: 'unresolved',
    comment: 'The other rules cannot judge an import that leads nowhere.',
    from: {},
    to: { couldNotResolve: true, path: '^\\.' },
  },
];

export default {
  forbidden: rules.map((rule) => ({ severity: 'error', ...rule })),
  options: {
    // Imports of types count too.
    tsPreCompilationDeps: true,
    doNotFollow: { path: 'node_modules' },
    exclude: { path: '\\.test\\.tsx?$' },
    enhancedResolveOptions: {
      exportsFields: ['exports'],
      conditionNames: ['slipway-source', 'import', 'node', 'default'],
    },
  },
};
