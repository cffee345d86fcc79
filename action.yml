name: Slipway
description: Gives each pull request a preview on your Kubernetes cluster, and removes it when the pull request closes.
branding:
  icon: anchor
  color: blue

inputs:
  command:
    description: '`auto`, `up`, `down`, `gc` or `platforms`. `auto` is `up` on a pull request, `down` when it closes, `gc` on a schedule, and what a `/slipway` comment asks for.'
    default: auto
  config:
    description: The config file or a Compose file, relative to `directory`. Without it, `slipway.yaml` or else a Compose file.
  directory:
    description: The checkout, relative to the workspace. Nothing outside it is read.
    default: .
  kubeconfig:
    description: A kubeconfig, as text or base64. Without it, the runner's own.
  context:
    description: The kubeconfig's context, if not its current one.
  oidc-audience:
    description: "Sign in to the cluster with GitHub's OIDC token for this audience. The job needs `id-token: write`."
  system-namespace:
    description: Where Slipway is installed. A kubeconfig from `slipway kubeconfig` says so itself; for any other, the default is `slipway-system`.
  vars:
    description: Values for the config's `vars`, as lines of `NAME=value` or a JSON object.
  secrets:
    description: Values for the config's `secrets`, in the form of `vars`. They are masked everywhere.
  images:
    description: Images to run in place of those that the files give, by engine or image name, in the form of `vars`.
  registry:
    description: The prefix under which built images go. Without it, the installation's, or else `ghcr.io/OWNER/REPO`.
  name:
    description: Tells several previews of one pull request apart, or names a preview that has no pull request.
  pr:
    description: The pull request's number, for an event that carries none. `up` then needs `sha` too.
  sha:
    description: The commit that is deployed, if not the head of the event's pull request or branch.
  label:
    description: Only pull requests with this label have a preview.
  allow-forks:
    description: Deploy a fork's pull request with the repository's or the runner's credentials.
    default: 'false'
  ttl:
    description: How long the preview lives after its last deploy, such as `3d`. It overrides the config's.
  timeout:
    description: How long to wait for the rollout, or with `wait` for the teardown. Builds don't count.
    default: 5m
  keep-on-failure:
    description: Leave a failed rollout as it is, for debugging.
    default: 'false'
  wait:
    description: With `down`, wait until the namespace is gone.
    default: 'false'
  sleep-after:
    description: In a sweep, put previews to sleep that have not been deployed or woken for this long, such as `12h`.
  dry-run:
    description: With `gc`, only say what would be done.
    default: 'false'
  comment:
    description: Keep a comment on the pull request.
    default: 'true'
  environment:
    description: The GitHub environment that all previews' deployments share. Empty for no deployments.
    default: preview
  github-token:
    description: For the comment, the deployments, the pull request's state and pushes to ghcr.io. Empty for no call to GitHub.
    default: ${{ github.token }}

outputs:
  url:
    description: The address of the first HTTP endpoint, or else of the first endpoint.
  endpoints:
    description: All endpoints as JSON, by name, each with `protocol`, `url`, `host` and `port`.
  token:
    description: After `up`, the token that opens gated endpoints, for the header `x-slipway-token`. It is masked in the log.
  name:
    description: The environment's name, which the `slipway` command takes.
  namespace:
    description: The environment's namespace.
  status:
    description: '`ready`, `failed`, `rolled-back`, `superseded`, `removed`, `skipped`, or `answered` for a command in a comment.'
  platforms:
    description: After `up` or `platforms`, the nodes' platforms, such as `linux/amd64,linux/arm64`.
  builds:
    description: After `up`, a JSON object with the `image` of each build, and `how` it was made (`reused`, `patched` or `built`).
  swept:
    description: After `gc`, a JSON array with the `name`, `action` and `reason` of each environment that it changed.

runs:
  using: node24
  main: action/dist/main.js
  post: action/dist/post.js
