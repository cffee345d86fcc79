name: Preview

on:
  pull_request:
    types: [opened, reopened, synchronize, closed]

permissions:
  contents: read
  pull-requests: write
  deployments: write

jobs:
  preview:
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
