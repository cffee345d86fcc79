name: Sweep previews

# Keep this apart from the pull requests' workflow. GitHub turns off every trigger of a file that has a schedule, in a
# fork, and in a public repository after 60 days without activity.
on:
  schedule:
    - cron: '17 3 * * *'
  workflow_dispatch:

permissions:
  pull-requests: write
  deployments: write

jobs:
  sweep:
    runs-on: ubuntu-latest
    steps:
      - uses: OWNER/slipway@v1
        with:
          command: gc
          kubeconfig: ${{ secrets.KUBECONFIG }}
