name: Preview

on:
  pull_request:
    types: [opened, reopened, synchronize, closed]

permissions:
  contents: read
  packages: write
  pull-requests: write
  deployments: write

# A push must not replace the preview while the last push's tests are using it.
concurrency:
  group: preview-${{ github.event.number }}
  cancel-in-progress: true

jobs:
  preview:
    runs-on: ubuntu-latest
    env:
      # Forks and Dependabot have neither the kubeconfig nor the right to push an image.
      BUILD: ${{ github.event.pull_request.state == 'open' && secrets.KUBECONFIG != '' }}
    steps:
      - uses: actions/checkout@v7
        if: github.event.pull_request.state != 'closed'
        with:
          persist-credentials: false

      - name: Ask the cluster what to build for
        id: cluster
        if: env.BUILD == 'true'
        uses: OWNER/slipway@v1
        with:
          command: platforms
          kubeconfig: ${{ secrets.KUBECONFIG }}

      - name: Build and push the image
        if: env.BUILD == 'true'
        env:
          PLATFORMS: ${{ steps.cluster.outputs.platforms }}
          SHA: ${{ github.event.pull_request.head.sha }}
          TOKEN: ${{ github.token }}
        run: |
          docker login ghcr.io --username "$GITHUB_ACTOR" --password-stdin <<< "$TOKEN"
          docker buildx create --use
          docker buildx build --push --platform "$PLATFORMS" --tag "ghcr.io/${GITHUB_REPOSITORY,,}:$SHA" .

      - id: preview
        uses: OWNER/slipway@v1
        with:
          kubeconfig: ${{ secrets.KUBECONFIG }}
          secrets: |
            PULL_TOKEN=${{ secrets.PULL_TOKEN }}

      - name: Test the preview in a browser
        if: steps.preview.outputs.status == 'ready'
        env:
          PREVIEW_URL: ${{ steps.preview.outputs.url }}
        run: |
          npm install
          npx playwright install --with-deps chromium
          npx playwright test
