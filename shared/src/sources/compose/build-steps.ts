import path from 'node:path';
import { isDeepStrictEqual } from 'node:util';
import type { Service } from './model.ts';
import { engineName } from './network.ts';

type Services = [name: string, service: Service][];

/** Workflow steps that build and push these services, and the lines of the `images` input that name the results. */
export function buildSteps(services: Services): { steps: string[]; images: string[] } {
  const distinct = services.filter(
    ([, { build }], index) => services.findIndex(([, other]) => isDeepStrictEqual(other.build, build)) === index,
  );
  // A registry takes only lower case, and an expression can't convert to it.
  const tagOf = (name: string): string =>
    `\${{ env.IMAGES }}/${engineName(name)}:\${{ github.event.pull_request.head.sha }}`;
  const input = (key: string, value?: string): string[] =>
    value ? [`    ${key}: ${/^[-\w./]+$/.test(value) ? value : JSON.stringify(value)}`] : [];
  const isOpen =
    "  if: github.event_name == 'pull_request' && github.event.action != 'closed' && github.event.pull_request.head.repo.full_name == github.repository";
  const steps = [
    '- run: echo "IMAGES=ghcr.io/${GITHUB_REPOSITORY,,}" >> "$GITHUB_ENV"',
    '- uses: docker/login-action@v3',
    isOpen,
    '  with:',
    '    registry: ghcr.io',
    '    username: ${{ github.actor }}',
    '    password: ${{ github.token }}',
    ...distinct.flatMap(([name, { build: { context = '.', dockerfile, target, args = {} } = {} }]) => [
      '- uses: docker/build-push-action@v6',
      isOpen,
      '  with:',
      ...input('context', context),
      ...input('file', dockerfile && path.posix.join(context, dockerfile)),
      ...input('target', target),
      ...input(
        'build-args',
        Object.entries(args)
          .flatMap(([key, value]) => (value === null ? [] : [`${key}=${value.replace(/\0([^\0]*)\0/g, '$${{ $1 }}')}`]))
          .join('\n'),
      ),
      '    push: true',
      `    tags: ${tagOf(name)}`,
    ]),
  ];
  return { steps, images: distinct.map(([name]) => `${name}=${tagOf(name)}`) };
}
