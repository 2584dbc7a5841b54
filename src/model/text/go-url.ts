// URLs as Go's net/url parses them. Unlike a browser, it resolves no `..` and normalizes very little.

export interface Url {
  /** In lower case. */
  readonly scheme: string;
  readonly user: string | undefined;
  /** With its port. */
  readonly host: string;
  /** As written. */
  readonly path: string;
  readonly query: string;
  readonly fragment: string;
  /** All that follows the scheme, where that does not start with a slash. */
  readonly opaque: string;
}

const BAD_ESCAPE = /%(?![\da-f]{2})/i;
const USER = /^[\w\-.:~!$&'()*+,;=%@]*$/;
const HOST = /^(?:[\w\-.~!$&'()*+,;=:[\]<>"\u0080-\uffff]|%25|%[89a-f][\da-f])*$/i;

/** Any URL or reference; undefined if Go refuses it. */
export function parseUrl(text: string): Url | undefined {
  const [rest, fragment = ''] = cut(text, '#');
  const url = BAD_ESCAPE.test(fragment) ? undefined : parse(rest, false);
  return url && { ...url, fragment };
}

/** Whether a text is an absolute URL or an absolute path, as in the first line of an HTTP request. */
export function isRequestUri(text: string): boolean {
  return parse(text, true) !== undefined;
}

function cut(text: string, separator: string): readonly [string, string?] {
  const at = text.indexOf(separator);
  return at < 0 ? [text] : [text.slice(0, at), text.slice(at + 1)];
}

function parse(text: string, inRequest: boolean): Url | undefined {
  if (/[^ -~\u0080-\uffff]/.test(text) || text.startsWith(':')) return undefined;
  const [prefix = '', scheme = ''] = /^([a-z][a-z\d+.-]*):/i.exec(text) ?? [];
  const [rest, query = ''] = cut(text.slice(prefix.length), '?');
  const url = { scheme: scheme.toLowerCase(), user: undefined, host: '', path: '', query, fragment: '', opaque: '' };
  if (!rest.startsWith('/') && text !== '*') {
    if (scheme) return { ...url, opaque: rest };
    if (inRequest || /^[^/]*:/.test(rest)) return undefined;
  }
  const hasAuthority = rest.startsWith('//') && (scheme || (!inRequest && !rest.startsWith('///')));
  const [, authority = '', path = ''] = hasAuthority ? (/^\/\/([^/]*)(.*)$/s.exec(rest) ?? []) : ['', '', rest];
  const at = authority.lastIndexOf('@');
  const [user, host] = [at < 0 ? undefined : authority.slice(0, at), authority.slice(at + 1)];
  if (!isHost(host) || !USER.test(user ?? '') || BAD_ESCAPE.test(user ?? '') || BAD_ESCAPE.test(path)) return undefined;
  return { ...url, user, host: percentDecoded(host), path };
}

function isHost(host: string): boolean {
  if (!HOST.test(host)) return false;
  if (host.startsWith('[')) return /^\[[\da-f]*:[\da-f:.]*(?:%25[^\]]+)?\](?::\d*)?$/i.test(host);
  return !host.includes(':') || /:\d*$/.test(host);
}

function percentDecoded(text: string): string {
  const bytesOf = (run: string): Uint8Array => Uint8Array.from(run.split('%').slice(1), (hex) => parseInt(hex, 16));
  return text.replace(/(?:%[\da-f]{2})+/gi, (run) => new TextDecoder().decode(bytesOf(run)));
}

/** A URL's host without its port or brackets, and its port. */
export function splitHost({ host }: Url): { readonly name: string; readonly port: string } {
  const [suffix = '', port = ''] = /:(\d*)$/.exec(host) ?? [];
  return { name: host.slice(0, host.length - suffix.length).replace(/^\[(.*)\]$/, '$1'), port };
}

/** The path as written if that is a valid encoding, and else encoded anew. */
export function escapedPath({ path }: Url): string {
  if (/^[\w\-.~!$&'()*+,;=:@[\]%/]*$/.test(path)) return path;
  const escape = (byte: number): string => `%${byte.toString(16).toUpperCase().padStart(2, '0')}`;
  return percentDecoded(path).replace(/[^\w\-.~$&+,/:;=@]+/g, (run) =>
    Array.from(new TextEncoder().encode(run), escape).join(''),
  );
}

/** The values of each key of the query. A pair that cannot be read is left out. */
export function queryOf({ query }: Url): Map<string, string[]> {
  const values = new Map<string, string[]>();
  for (const pair of query.split('&')) {
    if (!pair || pair.includes(';') || BAD_ESCAPE.test(pair)) continue;
    const [key = '', value = ''] = cut(pair.replaceAll('+', ' '), '=').map((part) => percentDecoded(part ?? ''));
    if (!values.get(key)?.push(value)) values.set(key, [value]);
  }
  return values;
}
