/** `action` is what the workflow's `uses` names. The workflow's token may push only if there is something to build. */
export function workflowText(action: string, hasBuilds: boolean): string {
  return `name: Preview
on:
  pull_request:
    types: [opened, reopened, synchronize, closed]
  issue_comment:
    types: [created]
permissions:
  contents: read
  pull-requests: write
  deployments: write${hasBuilds ? '\n  packages: write' : ''}
jobs:
  preview:
    if: github.event_name != 'issue_comment' || startsWith(github.event.comment.body, '/slipway')
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v7
        if: github.event.pull_request.state == 'open'
      - uses: ${action}
        with:
          kubeconfig: \${{ secrets.KUBECONFIG }}
`;
}
