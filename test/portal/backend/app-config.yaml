# start.ts adds the addresses, the database, the catalog's files and the cluster.
backend:
  csp:
    # The portal is served over plain HTTP.
    upgrade-insecure-requests: false
  actions:
    pluginSources: [slipway]
  auditor:
    severityLogLevelMappings: { low: debug, medium: info, high: info, critical: info }

auth:
  providers:
    guest:
      userEntityRef: user:default/guest
      dangerouslyAllowOutsideDevelopment: true
    named: {}

permission:
  enabled: true

catalog:
  rules:
    - allow: [Component, Group, Location, Template, User]

slipway:
  access:
    admins: [group:default/platform]
  # The local cluster is shared with whatever else is being tested on it.
  sweep:
    enabled: false
