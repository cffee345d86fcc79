name: Preview

on:
  pull_request:
    types: [opened, reopened, synchronize, closed, labeled, unlabeled]
  issue_comment:
    types: [created]

permissions:
  contents: read
  pull-requests: write
  deployments: write

jobs:
  preview:
    # Only saves a runner: the input "label" decides.
    if: >-
      github.event.label.name == 'preview' ||
      contains(github.event.pull_request.labels.*.name, 'preview') ||
      startsWith(github.event.comment.body, '/slipway')
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v7
        if: github.event.pull_request.state == 'open'
      - uses: OWNER/slipway@v1
        with:
          kubeconfig: ${{ secrets.KUBECONFIG }}
          label: preview
