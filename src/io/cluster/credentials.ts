import { X509Certificate } from 'node:crypto';
import { FieldwiseError } from '../../model/errors/errors.ts';
import { type JsonMap, at, listAt, mapAt, stringAt } from '../../model/object/value.ts';
import { runPlugin } from './exec-plugin.ts';
import type { Environment } from './options.ts';
import { invalidConfig, readNamedFile } from './selection.ts';
import { type Target, readPem } from './target.ts';

/** What proves who the user is. A part that is not used is an empty string. */
export interface Credential {
  /** The value of the Authorization header. */
  readonly authorization: string;
  readonly cert: string;
  readonly key: string;
  /** When to ask for a new one, in milliseconds since 1970. */
  readonly expires: number;
}

interface Credentials {
  /** Requests that ask at the same time share one run of a plugin, and its failure too. */
  current(): Promise<Credential>;
  /** Takes note of the server's verdict on a credential. True if another one is worth trying. */
  judged(credential: Credential, accepted: boolean): boolean;
}

const TOKEN_FILE_LIFE_MS = 60_000;
const ANONYMOUS: Credential = { authorization: '', cert: '', key: '', expires: Infinity };

export function credentialsFor(target: Target, env: Environment): Credentials {
  let pending: Promise<Credential> | undefined;
  let held: Credential | undefined;
  // A replacement that the server refuses too is final. Otherwise every request would run the plugin again.
  let mayReplace = true;
  return {
    current() {
      if (held && held.expires <= Date.now()) pending = held = undefined;
      return (pending ??= obtain(target, env).then((credential) => (held = credential)));
    },
    judged(credential, accepted) {
      if (credential !== held) return !accepted;
      const replace = !accepted && mayReplace;
      if (replace) pending = held = undefined;
      mayReplace = accepted;
      return replace;
    },
  };
}

async function obtain(target: Target, env: Environment): Promise<Credential> {
  // As in kubectl, nothing secret is sent without TLS.
  if (target.url.protocol !== 'https:') return ANONYMOUS;
  if (at(target.user, 'exec') && at(target.user, 'auth-provider'))
    throw invalidConfig('the user has both an auth-provider and an exec plugin');
  const written = writtenCredential(target.user);
  if (written.authorization || written.cert || !at(target.user, 'exec')) return written;
  const { token, ...issued } = await runPlugin(target, env);
  return { ...issued, authorization: bearer(token) };
}

function writtenCredential(user: JsonMap): Credential {
  const cert = readPem(user, 'client-certificate')?.toString() ?? '';
  const key = (cert && readPem(user, 'client-key')?.toString()) ?? '';
  if (cert && !key) throw invalidConfig('the user has a client certificate but no client-key');
  const [username, password] = [stringAt(user, 'username'), stringAt(user, 'password')];
  const token = tokenOf(user);
  if (token && (username || password)) throw invalidConfig('the user has both a token and a password');
  return {
    authorization: username ? `Basic ${Buffer.from(`${username}:${password}`).toString('base64')}` : bearer(token),
    cert,
    key,
    expires: stringAt(user, 'tokenFile') ? Date.now() + TOKEN_FILE_LIFE_MS : Infinity,
  };
}

function tokenOf(user: JsonMap): string {
  const [token, file] = [stringAt(user, 'token'), stringAt(user, 'tokenFile')];
  try {
    // The file is the one that gets rotated, so it wins while it can be read.
    if (file) return readToken(file);
  } catch (error) {
    if (!token) throw error;
  }
  const provider = stringAt(user, 'auth-provider', 'name');
  if (token || !provider) return token;
  const idToken = provider === 'oidc' && stringAt(user, 'auth-provider', 'config', 'id-token');
  if (idToken) return idToken;
  throw new FieldwiseError('KUBECONFIG_INVALID', `the auth-provider "${provider}" is not supported`, {
    hint: "Switch this user to your provider's exec credential plugin, or pass --token.",
  });
}

/** An empty file must not pass for no token, since the request would then be sent as somebody else. */
function readToken(file: string): string {
  const token = readNamedFile(file, 'tokenFile').trim();
  if (!token) throw invalidConfig(`the tokenFile ${file} is empty`);
  return token;
}

function bearer(token: string): string {
  if (/[^ -~]/.test(token.trim()))
    throw invalidConfig('the token has a line break or another character it cannot have');
  return token && `Bearer ${token.trim()}`;
}

/** The headers that ask the server to act as another user. */
export function impersonationHeaders(user: JsonMap): Record<string, string[]> {
  const extra = mapAt(user, 'as-user-extra');
  const headers = Object.entries({
    'impersonate-user': [stringAt(user, 'as')].filter(Boolean),
    'impersonate-uid': [stringAt(user, 'as-uid')].filter(Boolean),
    'impersonate-group': listAt(user, 'as-groups'),
    ...Object.fromEntries(Object.keys(extra).map((key) => [`impersonate-extra-${headerKey(key)}`, listAt(extra, key)])),
  }).filter(([, values]) => values.length) as [string, string[]][];
  if (headers.length && !stringAt(user, 'as')) {
    throw new FieldwiseError('INVALID_IMPERSONATION', 'a group or a UID cannot be impersonated without a user', {
      hint: 'Name the user with --as.',
    });
  }
  return Object.fromEntries(headers.map(([name, values]) => [name, values.map(headerValue)]));
}

/** Text for a URL or a header's name. The round trip replaces lone surrogates, which cannot be escaped. */
export function percentEncoded(text: string): string {
  return encodeURIComponent(Buffer.from(text).toString());
}

function headerKey(key: string): string {
  return percentEncoded(key).replace(/[()]/g, (bracket) => `%${bracket.charCodeAt(0).toString(16)}`);
}

function headerValue(text: string): string {
  // Node writes a header one byte a character, and the server reads UTF-8.
  if (!/\p{Cc}/u.test(text)) return Buffer.from(text).toString('latin1');
  throw new FieldwiseError('INVALID_IMPERSONATION', 'a name to impersonate has a control character in it', {
    hint: 'Check --as, --as-group and --as-uid, and the same settings in the kubeconfig.',
  });
}

/** Why a 401 came back, as far as the credential itself tells. */
export function unauthorized({ server, url }: Target, { authorization, cert }: Credential): FieldwiseError {
  const error = (problem: string, hint: string): FieldwiseError =>
    new FieldwiseError('CLUSTER_UNAUTHORIZED', `the cluster at ${server} ${problem}`, { hint });
  if (url.protocol !== 'https:') return error('wants credentials, which are never sent without TLS', 'Use https.');
  if (!authorization && !cert) {
    return error('wants credentials, and this context has none', 'Log in to the cluster, or choose another --context.');
  }
  const what = authorization ? (authorization.startsWith('Basic') ? 'password' : 'token') : 'client certificate';
  const expiry = authorization ? tokenExpiry(authorization) : Date.parse(new X509Certificate(cert).validTo);
  const reason =
    expiry > 0 && expiry < Date.now() ? `expired at ${new Date(expiry).toISOString()}` : 'is wrong or has expired';
  return error(`refused your ${what}, which ${reason}`, 'Log in to the cluster again, or choose another --context.');
}

/** The expiry that a JSON web token states; NaN for any other token. */
function tokenExpiry(token: string): number {
  const claims = Buffer.from(token.split('.')[1] ?? '', 'base64url').toString();
  return Number(/"exp":\s*(\d+)/.exec(claims)?.[1]) * 1000;
}
