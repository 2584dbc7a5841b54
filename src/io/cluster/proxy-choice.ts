import { BlockList, isIP } from 'node:net';
import { FieldwiseError } from '../../model/errors/errors.ts';
import type { Environment } from './options.ts';

const DEFAULT_PORTS: Readonly<Record<string, number>> = {
  'http:': 80,
  'https:': 443,
  'socks5:': 1080,
  'socks5h:': 1080,
};

/** Where a URL is dialled. An IPv6 address comes without its brackets. */
export function endpointOf(url: URL): { readonly host: string; readonly port: number } {
  return { host: url.hostname.replace(/^\[|\]$/g, ''), port: Number(url.port || DEFAULT_PORTS[url.protocol]) };
}

/** The proxy for a server: the kubeconfig's `proxy-url`, or else the environment's, by the rules of Go programs. */
export function chooseProxy(server: URL, proxyUrl: string, env: Environment): URL | undefined {
  if (proxyUrl) return parseProxy(proxyUrl, "the cluster's proxy-url");
  const read = (name: string): string => env[name] || env[name.toLowerCase()] || '';
  const variable = server.protocol === 'https:' ? 'HTTPS_PROXY' : 'HTTP_PROXY';
  const proxy = read(variable);
  const exempt = ['127.0.0.0/8', '::1', ...read('NO_PROXY').toLowerCase().split(',')];
  if (!proxy || server.hostname === 'localhost' || exempt.some((rule) => exempts(rule.trim(), server)))
    return undefined;
  return parseProxy(proxy.includes('://') ? proxy : `http://${proxy}`, variable);
}

function parseProxy(text: string, origin: string): URL {
  const url = URL.canParse(text) ? new URL(text) : undefined;
  if (url?.hostname && url.protocol in DEFAULT_PORTS) return url;
  throw new FieldwiseError('PROXY_INVALID', `${origin} is not an http, https or socks5 URL`, {
    hint: 'Write it as http://HOST:PORT, https://HOST:PORT or socks5://HOST:PORT.',
  });
}

function exempts(rule: string, server: URL): boolean {
  if (rule === '*') return true;
  const { host, port } = endpointOf(server);
  const [, network, bits] = /^(.+)\/(\d+)$/.exec(rule) ?? [];
  if (network) return inNetwork(host, network, Number(bits));
  const [, name = rule, onlyPort] = /^\[(.+)\](?::(\d+))?$/.exec(rule) ?? /^([^:]+):(\d+)$/.exec(rule) ?? [];
  if (!name || (onlyPort && Number(onlyPort) !== port)) return false;
  if (isIP(name)) return inNetwork(host, name, isIP(name) === 4 ? 32 : 128);
  if (isIP(host)) return false;
  // `example.com` covers itself and its subdomains; `.example.com` and `*.example.com` only the subdomains.
  const domain = name.replace(/^\*\./, '.');
  return domain.startsWith('.') ? host.endsWith(domain) : host === domain || host.endsWith(`.${domain}`);
}

function inNetwork(host: string, network: string, bits: number): boolean {
  const version = isIP(network);
  if (!version || isIP(host) !== version || bits > (version === 4 ? 32 : 128)) return false;
  const family = version === 4 ? 'ipv4' : 'ipv6';
  const list = new BlockList();
  list.addSubnet(network, bits, family);
  return list.check(host, family);
}
