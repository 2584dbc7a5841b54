// Finds the credentials in the values of an object that is not secret as a whole.
import type { Path, Step } from '../../model/fields/path.ts';
import {
  type Draft,
  type Json,
  type JsonList,
  type JsonMap,
  isList,
  isMap,
  put,
  stringAt,
} from '../../model/object/value.ts';
import {
  argsStartWithCredential,
  isCredentialArgument,
  isCredentialName,
  isPagerDutyKey,
  mayBeCredential,
  namesCredential,
} from './credential-names.ts';
import { type Hide, maskText } from './credential-text.ts';

const SECRET_LIKE_KIND = /secret|credential/i;
/** Any other kind with a top-level `data` is treated as a Secret: it may be one that a misplaced `---` has damaged. */
const KIND_WITH_PUBLIC_DATA = /configmap|^ControllerRevision$|^RangeAllocation$/i;
/** Maps whose keys may sound like credentials, and whose values are names or amounts. */
const PUBLIC_MAPS: ReadonlySet<unknown> = new Set([
  'labels',
  'matchLabels',
  'selector',
  'nodeSelector',
  'hard',
  'used',
]);
const JSON_START = /^\s*[{[]/;
/** A comment, or a program with arguments, after any variables that are set for it. */
const STARTS_AS_SCRIPT = /^\s*(?:#|(?:\w+=\S*\s+){0,20}[\w./[][\w./-]*\s+[^\s=])/;

interface Search {
  readonly kind: string;
  readonly hide: Hide;
  /** The path of the current value. */
  readonly path: Step[];
}

/** The value at a path of an object of this kind, with each credential replaced. The same value if it holds none. */
export function replaceCredentials(value: Json, path: Path, kind: string, hide: Hide, isCredential = false): Json {
  return visit(value, { kind, hide, path: [...path] }, isCredential);
}

/** `isNamed` means that a sibling, such as the `name` of an `env` item, marks the value as a credential. */
function visit(value: Json, search: Search, isNamed: boolean): Json {
  if (isList(value)) return visitList(value, search, isNamed);
  if (isMap(value)) return visitMap(value, search);
  if (value === null || value === undefined || value === '' || typeof value === 'boolean') return value;
  const { path, kind, hide } = search;
  // A CRD's schema describes credentials, and holds one only as a default.
  if (path.includes('openAPIV3Schema') && !path.includes('default')) return value;
  if (
    isSecretData(path, kind) ||
    ((isNamed || isNamedByPath(path) || isPagerDutyKey(nameAt(path), value)) && mayBeCredential(value))
  )
    return hide(String(value), String(path.findLast((step) => typeof step === 'string')));
  if (typeof value !== 'string') return value;
  if (isSecretLiteral(path)) {
    const key = /^[\w.-]+=(?!=*$)/.exec(value)?.[0] ?? '';
    return key + hide(value.slice(key.length), key);
  }
  return inJson(value, search) ?? maskText(value, hide, isShellScript(value, path));
}

/** A change to `args` is reported without the `command` that has `sh -c`, so a script is known by its own text. */
function isShellScript(text: string, path: Path): boolean {
  const key = stringAt(path.findLast((step) => typeof step === 'string'));
  if (key === 'command' || key === 'args') return STARTS_AS_SCRIPT.test(text);
  return key === 'script' || key.endsWith('.sh') || text.startsWith('#!');
}

function visitList(list: JsonList, search: Search, isNamed: boolean, isFirstNamed = false): JsonList {
  let copy: Json[] | undefined;
  for (let index = 0; index < list.length; index++) {
    const item = list[index] as Json;
    search.path.push(index);
    const masked = visit(item, search, isNamed || (isFirstNamed && index === 0) || isCredentialArgument(list, index));
    search.path.pop();
    if (masked !== item) (copy ??= [...list])[index] = masked;
  }
  return copy ?? list;
}

function visitMap(map: JsonMap, search: Search): JsonMap {
  let copy: Draft | undefined;
  for (const key in map) {
    const child = map[key] as Json;
    search.path.push(key);
    const masked =
      key === 'args' && isList(child)
        ? visitList(child, search, false, argsStartWithCredential(map))
        : visit(child, search, key === 'value' && (namesCredential(map) || isPagerDutyKey(map['name'], child)));
    search.path.pop();
    // A FieldsV1 key contains a list item's key values, or a set's member, which may be credentials.
    const shownKey = key[1] === ':' && key[0] !== 'f' ? maskText(key, search.hide) : key;
    if (masked === child && shownKey === key) continue;
    copy ??= { ...map };
    if (shownKey !== key) delete copy[key];
    put(copy, shownKey, masked);
  }
  return copy ?? map;
}

function isSecretData(path: Path, kind: string): boolean {
  if (path.includes('stringData')) return true;
  if (path[0] === 'data' && !KIND_WITH_PUBLIC_DATA.test(kind)) return true;
  // A list under `data`, as in an ExternalSecret, only refers to values.
  return path.at(-2) === 'data' && typeof path.at(-1) === 'string' && SECRET_LIKE_KIND.test(kind);
}

function isSecretLiteral(path: Path): boolean {
  return path.includes('literals') && path.includes('secretGenerator');
}

/** The key of a value, or the name of the variable whose value it is. */
function nameAt(path: Path): Json | undefined {
  const [key, parent] = [path.at(-1), path.at(-2)];
  return key === 'value' && isMap(parent) ? parent['name'] : key;
}

function isNamedByPath(path: Path): boolean {
  const depth = path.findLastIndex((step) => typeof step === 'string');
  const key = path[depth];
  if (typeof key !== 'string') return false;
  const parent = depth ? path[depth - 1] : undefined;
  if (key === 'value') return typeof parent === 'string' ? isCredentialName(parent) : namesCredential(parent);
  // A registry's login in Docker's config.json.
  if (key === 'auth' && path.includes('auths')) return true;
  if (!isCredentialName(key) || PUBLIC_MAPS.has(parent)) return false;
  // An ExternalSecret's `secretKey` is the name of a key.
  if (key === 'secretKey' && (path[depth - 2] === 'data' || path[depth - 1] === 'match')) return false;
  // `secret` and `pass` alone are judged together with their parent key: `tls.secret`, `action.pass`.
  return (key !== 'secret' && key !== 'pass') || typeof parent !== 'string' || isCredentialName(`${parent}.${key}`);
}

/** JSON text, such as the last-applied annotation, with its credentials replaced. Undefined if none is found in it. */
function inJson(text: string, search: Search): string | undefined {
  if (!JSON_START.test(text)) return undefined;
  try {
    const data = JSON.parse(text) as Json;
    const kind = isMap(data) && typeof data['kind'] === 'string' ? data['kind'] : undefined;
    const masked = visit(data, kind ? { ...search, kind, path: [] } : { ...search, path: [...search.path] }, false);
    if (masked === data) return undefined;
    return JSON.stringify(masked, null, /\n([ \t]+)/.exec(text)?.[1]) + (text.endsWith('\n') ? '\n' : '');
  } catch (error) {
    if (error instanceof SyntaxError) return undefined;
    // Nested too deeply to search.
    if (error instanceof RangeError) return search.hide(text, '');
    throw error;
  }
}
