import { goJson } from '../object/json-text.ts';
import { type Json, type JsonMap, isMap } from '../object/value.ts';
import { remembering } from '../text/remembering.ts';
import { type FieldSet, type Keys, NONE, SELF } from './field-set.ts';
import { type Path, type Step, MEMBER } from './path.ts';

/** The key of a field. A map lookup is several times slower with a string that was just put together. */
export const fieldKey = remembering((name) => `f:${name}`);

/** A step as a FieldsV1 key. */
export function keyOf(step: Step): string {
  if (typeof step === 'string') return fieldKey(step);
  if (typeof step === 'number') return `i:${step}`;
  // Most list items have a `name` as their only key, and that needs no escapes.
  const name = step['name'];
  if (typeof name === 'string' && /^[\w.-]*$/.test(name) && Object.keys(step).length === 1)
    return `k:{"name":"${name}"}`;
  return Object.hasOwn(step, MEMBER) ? `v:${goJson(step[MEMBER] as Json)}` : `k:${goJson(step)}`;
}

/** The step that a well-formed FieldsV1 key stands for. */
export function stepOf(key: string): Step {
  const text = key.slice(2);
  if (key.startsWith('f:')) return text;
  const value = JSON.parse(text) as Json;
  return key.startsWith('v:') ? { [MEMBER]: value } : (value as number | JsonMap);
}

export function keysOf(path: Path): Keys {
  return path.map(keyOf);
}

export function pathOf(keys: Keys): Path {
  return keys.map(stepOf);
}

/** The set that a `fieldsV1` value holds, or undefined if it is malformed. */
export function parseFieldsV1(value: Json): FieldSet | undefined {
  const set = parseNode(value);
  return set === SELF ? NONE : set;
}

function parseNode(value: Json | undefined): FieldSet | undefined {
  if (!isMap(value)) return undefined;
  let children: Map<string, FieldSet> | undefined;
  for (const key of Object.keys(value)) {
    if (key === '.') continue;
    const child = isKey(key) ? parseNode(value[key]) : undefined;
    if (!child) return undefined;
    (children ??= new Map()).set(key, child);
  }
  return children ? { member: Object.hasOwn(value, '.'), children } : SELF;
}

function isKey(key: string): boolean {
  if (key.startsWith('f:')) return true;
  try {
    const step = stepOf(key);
    return key.startsWith('i:') ? Number.isInteger(step) : /^[kv]:/.test(key) && isMap(step);
  } catch {
    return false;
  }
}

export function formatFieldsV1(set: FieldSet): JsonMap {
  const value: Record<string, JsonMap> = set.member && set.children.size ? { '.': {} } : {};
  for (const key of [...set.children.keys()].sort()) value[key] = formatFieldsV1(set.children.get(key) ?? NONE);
  return value;
}
