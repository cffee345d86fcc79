interface Client {
  transport: 'tcp' | 'udp';
  port: number;
  /** Names of endpoints, Services and ports that give the protocol away. */
  names: RegExp;
  line(host: string, port: number): string;
}

const CLIENTS = {
  psql: {
    transport: 'tcp',
    port: 5432,
    names: /^(postgres(ql)?|pg)$/,
    line: (h, p) => `psql -h ${h} -p ${p} -U postgres`,
  },
  mysql: {
    transport: 'tcp',
    port: 3306,
    names: /^(mysql|mariadb)$/,
    line: (h, p) => `mysql -h ${h} -P ${p} -u root -p`,
  },
  'redis-cli': { transport: 'tcp', port: 6379, names: /^(redis|valkey)$/, line: (h, p) => `redis-cli -h ${h} -p ${p}` },
  mongosh: { transport: 'tcp', port: 27_017, names: /^mongo(db)?$/, line: (h, p) => `mongosh --host ${h} --port ${p}` },
  ssh: { transport: 'tcp', port: 22, names: /^sshd?$/, line: (h, p) => `ssh -p ${p} ${h}` },
  dig: { transport: 'udp', port: 53, names: /^dns$/, line: (h, p) => `dig @${h} -p ${p}` },
} satisfies Record<string, Client>;

type ClientName = keyof typeof CLIENTS;

export const CLIENT_NAMES = Object.keys(CLIENTS) as [ClientName, ...ClientName[]];

/** The line that connects to a TCP or UDP endpoint, if its protocol can be told. */
export function clientLine(
  name: string,
  config: { protocol: string; port: number | string; service?: string; client?: ClientName },
  { host, port }: { host: string; port: number },
): string | undefined {
  const candidates: Client[] = Object.values(CLIENTS).filter(({ transport }) => transport === config.protocol);
  const client = config.client
    ? CLIENTS[config.client]
    : (candidates.find((known) => known.port === config.port) ??
      candidates.find(({ names }) => [config.port, name, config.service].some((hint) => names.test(String(hint)))));
  return client?.line(host, port);
}
