import { canonicalJson } from '../manifest/json-text.ts';
import { type Json, type JsonMap, equal, isList, isMap, own } from '../manifest/value.ts';

/**
 * One step into a value: a map's key, a list's index, a list item by its key fields (`{ name: 'web' }`),
 * or a member of a set by its value (`{ '=': 'example.com/finalizer' }`).
 */
export type Step = string | number | JsonMap;
export type Path = readonly Step[];

/** The key under which a step holds the member of a set. */
export const MEMBER = '=';

/** A path as the API server spells it in a conflict: `.spec.containers[name="web"].image`. */
export function formatPath(path: Path): string {
  return path.map(formatStep).join('');
}

function formatStep(step: Step): string {
  if (typeof step === 'string') return `.${step}`;
  if (typeof step === 'number') return `[${step}]`;
  const parts = Object.keys(step)
    .sort()
    .map((key) => `${key === MEMBER ? '' : key}=${canonicalJson(step[key] as Json)}`);
  return `[${parts.join(',')}]`;
}

/** Whether a list item is the one that a step names. */
export function isItem(item: Json, step: JsonMap): boolean {
  if (Object.hasOwn(step, MEMBER)) return equal(item, step[MEMBER]);
  return isMap(item) && Object.keys(step).every((key) => equal(own(item, key), step[key]));
}

/** The value at a path, or undefined. */
export function valueAt(root: Json | undefined, path: Path): Json | undefined {
  return path.reduce<Json | undefined>((value, step) => {
    if (typeof step === 'string') return isMap(value) ? own(value, step) : undefined;
    if (!isList(value)) return undefined;
    return typeof step === 'number' ? value[step] : value.find((item) => isItem(item, step));
  }, root);
}

/** Whether a path is `prefix` itself or lies below it. */
export function startsWith(path: Path, prefix: Path): boolean {
  return prefix.every((step, index) => equal(step, path[index]));
}
