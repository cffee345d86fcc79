import { BlockList, isIP } from 'node:net';

/**
 * The proxy that the environment names for a URL, by the rules of Go, which kubectl, Helm and Docker follow. Node's
 * libraries for this know no address ranges in NO_PROXY, and don't let `example.com` cover its subdomains.
 */
export function proxyFor(url: URL): string | undefined {
  const proxy = readVariable(url.protocol === 'http:' ? 'HTTP_PROXY' : 'HTTPS_PROXY');
  if (!proxy) return undefined;
  const host = url.hostname.replace(/^\[|\]$/g, '');
  const port = url.port || (url.protocol === 'http:' ? '80' : '443');
  const exemptions = readVariable('NO_PROXY').toLowerCase().split(',');
  if (exemptions.some((entry) => isExempt(entry.trim(), host, port))) return undefined;
  return proxy.includes('://') ? proxy : `http://${proxy}`;
}

function readVariable(name: string): string {
  return process.env[name] || process.env[name.toLowerCase()] || '';
}

/** An entry of NO_PROXY is `*`, a range of addresses, or an address or domain with an optional port. */
function isExempt(entry: string, host: string, port: string): boolean {
  if (entry === '*') return true;
  const range = /^(.+)\/(\d+)$/.exec(entry);
  if (range) return isInRange(host, range[1]!, Number(range[2]));
  const [, name = entry, onlyPort = port] = /^\[(.+)\](?::(\d+))?$/.exec(entry) ?? /^([^:]+):(\d+)$/.exec(entry) ?? [];
  if (!name || onlyPort !== port) return false;
  if (isIP(name) || isIP(host)) return isInRange(host, name);
  const domain = name.replace(/^\*\./, '.');
  return domain.startsWith('.') ? host.endsWith(domain) : host === domain || host.endsWith(`.${domain}`);
}

/** Without a prefix length, the range is that one address. */
function isInRange(address: string, network: string, prefixLength?: number): boolean {
  if (!isIP(address) || isIP(address) !== isIP(network)) return false;
  const [family, bits] = isIP(address) === 4 ? (['ipv4', 32] as const) : (['ipv6', 128] as const);
  if (prefixLength !== undefined && prefixLength > bits) return false;
  const range = new BlockList();
  range.addSubnet(network, prefixLength ?? bits, family);
  return range.check(address, family);
}
