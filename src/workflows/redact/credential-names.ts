// Decides from a name whether its value is a credential, and which values never are.
import { type Path, valueAt } from '../../model/fields/path.ts';
import { type Json, type JsonList, type JsonMap, at, listAt, mapAt, textsIn } from '../../model/object/value.ts';

const wordSet = (words: string): ReadonlySet<string | undefined> => new Set(words.split(/\s+/));

const MAY_NAME_ONE = /pass|pw|secret|token|key|cred|auth|psk|cookie|salt|pat\b/i;
const PASSWORD = /(?:password|passwd|passphrase)s?$/;
const OTHER_CREDENTIAL =
  /(?:token|credentials?|(?:api|access|secret|private)keys?)$|^(?:creds|authorization|requirepass|masterauth|psk)$/;
/** After a credential's name, these say which one it is or how it is encoded: `SECRET_KEY_BASE`, `API_TOKEN_PROD`. */
const QUALIFIERS = wordSet(`value base b hash data string json pem plain text txt raw encoded old new current previous
  prod production staging dev test primary secondary admin root v`);
/** After "password", these words name a setting about a password: `PASSWORD_MIN_LENGTH`. */
const ABOUT_A_PASSWORD = wordSet(`file path dir name ref key secret from env var command cmd url uri endpoint length
  policy type mode method algorithm encryption encoder authentication auth login enabled required reset expiry age days
  seconds timeout ttl field param parameter attribute hint prompt regex pattern stdin id version source provider
  html sh js py sql yaml yml`);
const KINDS_OF_KEY = wordSet(`api secret access private encryption encrypt signing license licence master account client
  auth app application hmac jwt session shared service integration ssh admin aes gossip tls`);
/** Before "secret", these words mean that the value is the name of a Secret: `imagePullSecret`, `tls.secret`. */
const KINDS_OF_SECRET = wordSet(`pull tls ssl mtls cert certs certificate ca config credential credentials password from
  external target source kubernetes superuser`);
/** Before "pass", these words do not mean a password: nginx's `proxy_pass` takes an address. */
const NO_PASSWORD = wordSet('action proxy fastcgi uwsgi scgi grpc memcached by first second single');

/** Whether a variable, flag or key is named like a credential: `DB_PASSWORD` is, and `TOKEN_TTL_SECONDS` is not. */
export function isCredentialName(name: string): boolean {
  if (!MAY_NAME_ONE.test(name)) return false;
  const words = (name.match(/[A-Z]+(?![a-z])|[A-Z]?[a-z]+/g) ?? []).map((word) => word.toLowerCase());
  if (words.includes('existing') || words[0] === 'checksum') return false;
  const password = words.findLastIndex((word) => PASSWORD.test(word));
  if (password >= 0 && !words.slice(password + 1).some((word) => ABOUT_A_PASSWORD.has(word))) return true;
  while (QUALIFIERS.has(words.at(-1))) words.pop();
  const [last = '', previous, earlier] = words.reverse();
  if (last === 'key' && previous === 'routing') return /pager_?duty|^pd_/i.test(name);
  if (last === 'key' || last === 'keys')
    return KINDS_OF_KEY.has(previous) && !(previous === 'secret' && KINDS_OF_SECRET.has(earlier));
  // An annotation such as `nginx.ingress.kubernetes.io/auth-secret` names a Secret.
  if (last.endsWith('secret')) return name.includes('/') ? previous === 'client' : !KINDS_OF_SECRET.has(previous);
  if (last === 'pass' || /^(?:db|pg|ssh|store|key|admin|root)pass$/.test(last)) return !NO_PASSWORD.has(previous);
  if (last === 'pwd' || last === 'pw') return name !== 'PWD';
  if (last === 'pat') return previous !== undefined && name === name.toUpperCase();
  if (last === 'salt') return previous !== undefined;
  if (last === 'cookie') return previous === 'erlang';
  if (last === 'auth') return previous === 'basic' || /^[A-Z\d_]+_AUTH$/.test(name);
  return OTHER_CREDENTIAL.test(last);
}

const SWITCH = /^(?:true|false|yes|no|on|off|null|none|~|enabled|disabled|\*{3,}(?: \((?:before|after)\))?)$/i;
/**
 * Kubernetes' `$(NAME)`, Flux's `${NAME}`, Grafana's `$__file{…}` and a template's `{{ … }}`. A bare `$NAME` is not among
 * them: only a shell expands that, and anywhere else it is a password that starts with `$`.
 */
const REFERENCE = /^(?:(?:Bearer|Basic) )?(?:\$\([^()]*\)|\$\{(?:env:)?[\w.]+\}|\$__\w+\{[^{}]*\}|\$?\{\{[^{}]*\}\})$/;
const FILE_PATH = /^(?:\/(?:etc|var|run|mnt|opt|home|tmp|usr)\/[\w./-]+|\.{0,2}\/[a-z\d_-]+[./][a-z\d_./-]+)$/;

/** Whether a value can be a credential. An empty one, a switch, a reference to a variable and a file's path cannot. */
export function mayBeCredential(value: Json | undefined): boolean {
  if (typeof value !== 'string') return typeof value === 'number' || typeof value === 'bigint';
  const text = value.trim();
  return text !== '' && !SWITCH.test(text) && !REFERENCE.test(text) && !FILE_PATH.test(text);
}

/** Whether this is an item such as `{name: DB_PASSWORD, value: …}`, whose `value` is a credential. */
export function namesCredential(item: Json | undefined): boolean {
  const name = at(item, 'name') ?? at(item, 'key');
  return typeof name === 'string' && isCredentialName(name);
}

/** A message broker's routing key is an ordinary value, so PagerDuty's is known by its 32 letters and digits. */
export function isPagerDutyKey(name: Json | undefined, value: Json): boolean {
  return (
    typeof value === 'string' &&
    value.length === 32 &&
    typeof name === 'string' &&
    /routing[_.-]?key$/i.test(name) &&
    /^[a-z\d]+$/i.test(value)
  );
}

/** The programs that take a password as `-pPASSWORD`. */
export const MYSQL_CLIENT = '(?:mysql|mariadb)(?:[_-]?(?:dump|admin|import|check|show|pump|binlog|upgrade|sh))?';
/** `mysql` also names users and containers, so `-p` may start an option of `find`, or a port of `docker run`. */
export const PASSWORD_FLAG = String.raw`-p(?!(?:rint[0f]?|rune|ath|erm)\b|[\d.]+:\d)`;
/** The words that start Go's flags, which have one dash, without their `p`. */
const FLAG_WORDS =
  `port path plaintext pprof print prefix proxy prometheus promscrape profile profiling provider pid plugin
  poll public peer pod pretty parallel proto protocol project period pool policy pull push password`
    .split(/\s+/)
    .map((word) => word.slice(1))
    .join('|');
/**
 * What follows `-p` if it is a password, in arguments whose program may be unknown: a container's `args` are reported
 * without its `command`, and the image may supply the program. It leaves out `-pv`, and Go's flags such as `-port`.
 */
export const LIKE_A_PASSWORD = String.raw`(?![a-z][a-zA-Z._-]{0,80}=[^=\s]|(?:${FLAG_WORDS})s?(?:[A-Z._-][a-zA-Z._-]{0,80})?(?![^\s"',=\]]))(?=[^\s"',]{4})`;

const IS_MYSQL_CLIENT = new RegExp(`(?:^|bin/)${MYSQL_CLIENT}$`);
const HAS_PASSWORD_FLAG = new RegExp(`^${PASSWORD_FLAG}`);
const HAS_LIKELY_PASSWORD = new RegExp(`^-p${LIKE_A_PASSWORD}`);
/** `user:password`, and not a URL, `host:port` or `uid:gid`. */
const LOGIN = /^[^\s:]+:(?!\/\/|\d{1,5}$)(.+)$/;
const MAX_ARGUMENTS = 50;

/** Whether an item of a list is the value of a flag like `--password` before it, a login, or MySQL's `-pPASSWORD`. */
export function isCredentialArgument(list: JsonList, index: number): boolean {
  const word = list[index];
  if (typeof word === 'string' && HAS_PASSWORD_FLAG.test(word) && mayBeCredential(word.slice(2))) {
    const near = textsIn(list.slice(Math.max(0, index - MAX_ARGUMENTS), index + MAX_ARGUMENTS));
    if (near.some((one) => IS_MYSQL_CLIENT.test(one))) return true;
    // A short number is a port, unless there is a user to log in.
    if (/^-p\d{1,5}$/.test(word) ? near.some((one) => /^(?:-u|--user)/.test(one)) : HAS_LIKELY_PASSWORD.test(word))
      return true;
  }
  return followsCredentialFlag(word, list[index - 1]);
}

/** Whether a container's `command` ends in a flag like `--password`, whose value is then the first of its `args`. */
export function argsStartWithCredential(container: JsonMap): boolean {
  return followsCredentialFlag(listAt(container, 'args')[0], listAt(container, 'command').at(-1));
}

/** Whether a path leads to such `args`, or to one of them, in any of these versions of an object. */
export function isInCredentialArgs(path: Path, versions: readonly (Json | undefined)[]): boolean {
  const depth = path.lastIndexOf('args');
  return depth >= 0 && versions.some((one) => argsStartWithCredential(mapAt(valueAt(one, path.slice(0, depth)))));
}

function followsCredentialFlag(word: Json | undefined, flag: Json | undefined): boolean {
  if (typeof flag !== 'string' || !/^--?[\w.-]+$/.test(flag)) return false;
  if (flag === '-u' || flag === '--user') return typeof word === 'string' && mayBeCredential(LOGIN.exec(word)?.[1]);
  return isCredentialName(flag) && (typeof word !== 'string' || !/^--?[a-z][\w.-]*(?:=|$)/.test(word));
}
