name: Preview

on:
  pull_request:
    types: [opened, reopened, synchronize, closed, labeled, unlabeled]

permissions:
  contents: read
  pull-requests: write
  deployments: write

jobs:
  preview:
    # Only saves a runner: the input "label" decides.
    if: >-
      github.event.label.name == 'preview' ||
      contains(github.event.pull_request.labels.*.name, 'preview')
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v7
        if: github.event.pull_request.state != 'closed'
      - uses: OWNER/slipway@v1
        with:
          kubeconfig: ${{ secrets.KUBECONFIG }}
          label: preview
