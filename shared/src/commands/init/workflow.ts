export interface Builds {
  steps: string[];
  /** Lines of the `images` input. */
  images: string[];
}

/** `action` is what the workflow's `uses` names. */
export function workflowText(action: string, { steps, images }: Builds): string {
  const indent = (lines: string[], width: number): string[] => lines.map((line) => ' '.repeat(width) + line);
  return [
    'name: Preview',
    'on:',
    '  pull_request:',
    '    types: [opened, reopened, synchronize, closed]',
    'permissions:',
    '  contents: read',
    '  pull-requests: write',
    '  deployments: write',
    ...(steps.length ? ['  packages: write'] : []),
    'jobs:',
    '  preview:',
    '    runs-on: ubuntu-latest',
    '    steps:',
    ...indent(
      [
        '- uses: actions/checkout@v7',
        "  if: github.event.pull_request.state != 'closed'",
        ...steps,
        `- uses: ${action}`,
        '  with:',
        '    kubeconfig: ${{ secrets.KUBECONFIG }}',
      ],
      6,
    ),
    ...indent(images.length ? ['images: |', ...indent(images, 2)] : [], 10),
    '',
  ].join('\n');
}
