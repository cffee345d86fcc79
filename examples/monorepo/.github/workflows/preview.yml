name: Preview

on:
  pull_request:
    types: [opened, reopened, synchronize, closed]
  issue_comment:
    types: [created]

permissions:
  contents: read
  pull-requests: write
  deployments: write

jobs:
  preview:
    if: github.event_name == 'pull_request'
    runs-on: ubuntu-latest
    strategy:
      fail-fast: false
      matrix:
        app: [shop, admin]
    steps:
      - uses: actions/checkout@v7
        if: github.event.pull_request.state != 'closed'
      - uses: OWNER/slipway@v1
        with:
          kubeconfig: ${{ secrets.KUBECONFIG }}
          name: ${{ matrix.app }}
          config: apps/${{ matrix.app }}/slipway.yaml

  # One job answers a comment for all of the previews.
  commands:
    if: startsWith(github.event.comment.body, '/slipway')
    runs-on: ubuntu-latest
    steps:
      - uses: OWNER/slipway@v1
        with:
          kubeconfig: ${{ secrets.KUBECONFIG }}
