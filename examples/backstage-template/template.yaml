apiVersion: scaffolder.backstage.io/v1beta3
kind: Template
metadata:
  name: preview-environment
  title: Launch a preview environment
  description: Runs a branch, tag or commit of a component in an environment of its own.
spec:
  type: environment
  owner: group:default/platform
  parameters:
    - title: What to run
      required: [component]
      properties:
        component:
          title: Component
          type: string
          ui:field: EntityPicker
          ui:options:
            allowArbitraryValues: false
            catalogFilter:
              kind: Component
              metadata.annotations.github.com/project-slug: { exists: true }
        ref:
          title: Branch, tag or commit
          description: Leave it empty for the default branch.
          type: string
        name:
          title: Name
          description: Tells your environments of one component apart. Using a name again updates that environment.
          type: string
        ttl:
          title: Lifetime
          type: string
          enum: [4h, 1d, 3d]
          default: 4h
  steps:
    - id: launch
      name: Launch
      action: slipway:environment:create
      input:
        entityRef: ${{ parameters.component }}
        ref: ${{ parameters.ref }}
        name: ${{ parameters.name }}
        ttl: ${{ parameters.ttl }}
  output:
    links:
      # Any user may open a task. Unlike the output `url`, this link works only for those who may see the environment.
      - title: Open the preview
        url: ${{ steps.launch.output.link }}
      - title: Manage the environment
        url: /previews/${{ steps.launch.output.cluster }}/${{ steps.launch.output.name }}
