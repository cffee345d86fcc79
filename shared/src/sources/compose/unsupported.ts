const OF_THE_HOST = "would reach into the node, which other people's previews share";

/** Keys of a service that can't work in a preview, with the reason. */
export const REFUSED_KEYS: Record<string, string> = {
  use_api_socket: 'needs a Docker engine, and a cluster has none',
  provider: 'needs a Docker plugin, and a cluster has none',
  models: "needs Docker's model runner, and a cluster has none",
  external_links: 'names containers outside the project, which a preview does not have',
  credential_spec: 'is for Windows containers',
  pre_start: 'is not supported: a service that this one depends on with "service_completed_successfully" does the same',
  devices: OF_THE_HOST,
  device_cgroup_rules: OF_THE_HOST,
  gpus: OF_THE_HOST,
};

const SET_BY_THE_NODE = 'the cluster decides this';

/** Keys that a service runs without, with what happens instead. */
export const UNUSED_KEYS: Record<string, string> = {
  ...Object.fromEntries(
    [
      ...['blkio_config', 'cgroup', 'cgroup_parent', 'cpu_count', 'cpu_percent', 'cpu_period', 'cpu_quota'],
      ...['cpu_rt_period', 'cpu_rt_runtime', 'cpu_shares', 'cpuset', 'isolation', 'mac_address', 'mem_swappiness'],
      ...['memswap_limit', 'oom_kill_disable', 'oom_score_adj', 'pids_limit', 'runtime', 'storage_opt', 'sysctls'],
      ...['ulimits', 'userns_mode', 'uts'],
    ].map((key) => [key, SET_BY_THE_NODE]),
  ),
  ...Object.fromEntries(
    ['dns', 'dns_opt', 'dns_search', 'domainname'].map((key) => [key, "it uses the cluster's DNS"]),
  ),
  ...Object.fromEntries(['label_file', 'annotations'].map((key) => [key, 'nothing in a preview reads them'])),
  logging: 'its output goes to `slipway logs`',
  init: 'its own command is process 1',
  ipc: 'services share no memory',
  pid: "services don't see each other's processes",
  group_add: 'it has only the groups that its image gives it',
  stop_signal: "it gets its image's stop signal",
};
