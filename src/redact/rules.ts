// The stale and todo reports as plain data, with the values of Secrets masked.
import { covers, parsePattern } from '../fields/pattern.ts';
import type { Source } from '../manifest/errors.ts';
import { type Identity, identityOf } from '../manifest/identity.ts';
import { type Json, type JsonMap, isMap, mapValues } from '../manifest/value.ts';
import type { Operation } from '../rules/rule.ts';
import type { Staleness } from '../rules/stale.ts';
import type { Todo } from '../rules/todo.ts';

export interface StaleRule {
  readonly name: string;
  readonly source: Source;
  readonly phase: Staleness['phase'];
  readonly index: number;
  readonly operation: { readonly op: string; readonly path: string; readonly from?: string; readonly value?: Json };
  /** The files of the objects that got as far as the operation. */
  readonly files: readonly string[];
}

export interface TodoRule {
  readonly name: string;
  readonly changes: readonly (Identity & { readonly source: Source; readonly undo: Json })[];
}

const MASK = '(masked)';
/** Where a Secret keeps its values. `items` is for a List that has not been unpacked. */
const SECRET_KEYS = ['data', 'stringData', 'binaryData', 'items'];
const LAST_APPLIED = ['metadata', 'annotations', 'kubectl.kubernetes.io/last-applied-configuration'];
/** A rule can move a value anywhere, so only the parts of a Secret that name and label it are safe to show. */
const PUBLIC_FIELDS = [
  '/apiVersion',
  '/kind',
  '/type',
  '/metadata/name',
  '/metadata/namespace',
  '/metadata/labels',
].map(parsePattern);

export function redactStale(stale: readonly Staleness[], showSecrets: boolean): StaleRule[] {
  return stale.map(({ rule, phase, index, operation, candidates }) => {
    // A rule that asks for a Secret holds a Secret's values, even when it found none.
    const aboutSecrets =
      candidates.some(({ sensitive }) => sensitive) ||
      rule.match.some((test) => test.op === 'test' && test.value === 'Secret');
    // A step that changed nothing holds the object's own value, wherever an earlier rule has moved it.
    const revealing = phase === 'step' ? !isPublic(namesIn(operation)) : touchesSecret(operation);
    const masked = !showSecrets && aboutSecrets && revealing;
    return {
      name: rule.name,
      source: rule.source,
      phase,
      index,
      operation: {
        op: operation.op === 'invalid' ? operation.written : operation.op,
        path: operation.path.text,
        ...('from' in operation && { from: operation.from.text }),
        ...('value' in operation && { value: masked ? MASK : operation.value }),
      },
      files: [...new Set(candidates.map(({ source }) => source.file))],
    };
  });
}

export function redactTodos(todos: readonly Todo[], showSecrets: boolean): TodoRule[] {
  return todos.map(({ name, changes }) => ({
    name,
    changes: changes.map(({ manifest, undo }) => ({
      ...identityOf(manifest.object),
      source: manifest.source,
      undo: manifest.sensitive && !showSecrets ? maskBelow(undo, []) : undo,
    })),
  }));
}

/** Whether the operation's path leads to a secret value, or to a map that holds one. */
function touchesSecret({ path }: Operation): boolean {
  const top = { ...path, segments: path.segments.slice(0, 1) };
  return SECRET_KEYS.some((key) => covers(top, [key])) || covers(path, LAST_APPLIED);
}

function namesIn({ path }: Operation): string[] {
  return path.segments.map((segment) => ('name' in segment ? segment.name : '*'));
}

function isPublic(path: readonly string[]): boolean {
  return PUBLIC_FIELDS.some((field) => covers(field, path));
}

function maskBelow(map: JsonMap, path: readonly string[]): JsonMap {
  return mapValues(map, (value, key) => {
    if (value === null || isPublic([...path, key])) return value;
    return isMap(value) ? maskBelow(value, [...path, key]) : MASK;
  });
}
