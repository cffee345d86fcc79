name: Preview

on:
  pull_request:
    types: [opened, reopened, synchronize, closed]
  issue_comment:
    types: [created]

permissions:
  contents: read
  packages: write
  pull-requests: write
  deployments: write

# A push must not replace the preview while the last push's tests are using it.
concurrency:
  group: preview-${{ github.event.number || github.run_id }}
  cancel-in-progress: true

jobs:
  preview:
    if: github.event_name == 'pull_request'
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v7
        if: github.event.pull_request.state != 'closed'
        with:
          persist-credentials: false

      - id: preview
        uses: OWNER/slipway@v1
        with:
          kubeconfig: ${{ secrets.KUBECONFIG }}

      - name: Test the preview in a browser
        if: steps.preview.outputs.status == 'ready'
        env:
          PREVIEW_URL: ${{ steps.preview.outputs.url }}
        run: |
          npm install
          npx playwright install --with-deps chromium
          npx playwright test

  # A comment's command needs no checkout and no build.
  commands:
    if: startsWith(github.event.comment.body, '/slipway')
    runs-on: ubuntu-latest
    steps:
      - uses: OWNER/slipway@v1
        with:
          kubeconfig: ${{ secrets.KUBECONFIG }}
