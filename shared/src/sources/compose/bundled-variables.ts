import type { Build } from '../../config/build.ts';
import type { Recipe } from '../../images/build/recipe.ts';

/** Bundlers write these into a page's scripts. They read them from `.env`, unless the process has them. */
const BUNDLED_KEY = /^(VITE|(REACT|VUE)_APP|((NEXT|NUXT|EXPO)_)?PUBLIC|GATSBY)_\w+$/;
const BUNDLING = /\b(build|generate|export)(:\w+)?\b(?![-/.])/;
const SCRIPT_RUNNER = /\b(npm|npx|yarn|pnpm|bun|vite|next|nuxt|turbo)\b/;

/** The build, with those of `variables` that its bundler would otherwise take from `.env` as further arguments. */
export function withBundledVariables(
  { build, text, dockerfile, contexts }: Recipe,
  variables: Record<string, string>,
): Build {
  const { instructions } = dockerfile;
  const declared = instructions
    .filter(({ keyword }) => /^(ARG|ENV)$/.test(keyword))
    .flatMap((each) => each.text.split(/\W+/));
  const added = Object.entries(variables).filter(([key]) => BUNDLED_KEY.test(key) && !declared.includes(key));
  const steps = instructions.filter(
    (each) => each.keyword === 'RUN' && SCRIPT_RUNNER.test(each.text) && BUNDLING.test(each.text),
  );
  if (!added.length || !steps.length) return build;

  // They come as late as they can, so that the steps before stay the same for every preview.
  const declarations = added.map(([key]) => `ARG ${key}\n`).join('');
  const lines = text
    .split('\n')
    .map((line, index) => (steps.some((step) => step.line === index + 1) ? declarations + line : line));
  return {
    ...build,
    inlineDockerfile: lines.join('\n'),
    ignorePatterns: contexts.get(undefined)?.patterns,
    args: { ...build.args, ...Object.fromEntries(added) },
  };
}
