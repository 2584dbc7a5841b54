// The stale and todo reports as plain data, with secrets masked.
import type { FileLine } from '../../model/errors/errors.ts';
import { type Path, valueAt } from '../../model/fields/path.ts';
import { type Pattern, covers, expandPattern } from '../../model/fields/pattern.ts';
import { type Identity, identityOf } from '../../model/object/identity.ts';
import { VALUE_KEYS } from '../../model/object/sensitive.ts';
import { type Json, equal, stringAt } from '../../model/object/value.ts';
import type { Staleness } from '../rules/stale.ts';
import type { Todo } from '../rules/todo.ts';
import { replaceCredentials } from './credentials.ts';
import { MASK, maskValue } from './mask.ts';
import type { Redacted } from './redacted.ts';
import { PLAIN_OBJECT, maskForReport, maskInMessages } from './report.ts';

export interface StaleRule {
  readonly name: string;
  readonly source: FileLine;
  readonly phase: Staleness['phase'];
  readonly index: number;
  readonly operation: { readonly op: string; readonly path: string; readonly from?: string; readonly value?: Json };
  /** The files of the objects that got as far as the operation. */
  readonly files: readonly string[];
}

interface TodoEntry {
  readonly name: string;
  readonly changes: readonly (Identity & { readonly source: FileLine; readonly undo: Json })[];
}

export type TodoRule = Redacted<TodoEntry>;

export function redactStale(stale: readonly Staleness[], showSecrets: boolean): Redacted<StaleRule>[] {
  return stale.map((one): StaleRule => {
    const { rule, phase, index, operation, candidates } = one;
    const shown = (value: Json): Json => (showSecrets ? value : maskQuoted(value, one));
    return {
      name: rule.name,
      source: rule.source,
      phase,
      index,
      operation: {
        op: operation.op === 'invalid' ? operation.written : operation.op,
        path: showSecrets ? operation.path.text : maskInMessages(operation.path.text),
        ...('from' in operation && { from: operation.from.text }),
        ...('value' in operation && { value: shown(operation.value) }),
      },
      files: [...new Set(candidates.map(({ source }) => source.file))],
    };
  }) as Redacted<StaleRule>[];
}

export function redactTodos(todos: readonly Todo[], showSecrets: boolean): TodoRule[] {
  return todos.map(({ name, changes }): TodoEntry => ({
    name,
    changes: changes.map(({ manifest, undo }) => ({
      ...identityOf(manifest.object),
      source: manifest.source,
      undo: showSecrets
        ? undo
        : maskForReport(undo, [], {
            kind: stringAt(undo, 'kind') || stringAt(manifest.object, 'kind'),
            sensitive: manifest.sensitive,
          }),
    })),
  })) as TodoRule[];
}

/** Masks the value of a stale operation. */
function maskQuoted(value: Json, stale: Staleness): Json {
  const { path } = stale.operation;
  const steps = path.segments.map((one) => (one.type === 'item' ? one.keys : 'name' in one ? one.name : 0));
  const asked = stale.rule.match.find((test) => test.op === 'test' && /^.kind$/.test(test.path.text));
  const kind = asked?.op === 'test' && typeof asked.value === 'string' ? asked.value : PLAIN_OBJECT.kind;
  const masked = replaceCredentials(value, steps, kind, () => MASK.plain, mayPointAtCredential(stale));
  return mayQuoteSecret(stale) ? maskValue(masked, pathOf(path)) : masked;
}

/** A path such as `/env/0/value` or `/args/3` has no name to judge by, so the matching objects are checked. */
function mayPointAtCredential({ operation: { path }, candidates }: Staleness): boolean {
  if (!/[/[][\d*-]+\]?(?:[./]value)?$/.test(path.text)) return false;
  const verdicts = candidates.flatMap(({ object, sensitive }) => {
    const places = expandPattern(path, object);
    const masked = places.length ? maskForReport(object, [], { kind: stringAt(object, 'kind'), sensitive }) : object;
    return places.map(({ location, value }) => !equal(valueAt(masked, location), value));
  });
  return verdicts.length ? verdicts.includes(true) : path.text.endsWith('value');
}

function mayQuoteSecret({ rule, phase, operation: { path }, candidates }: Staleness): boolean {
  const asksFor = (kind: string): boolean => rule.match.some((test) => test.op === 'test' && test.value === kind);
  // A rule that asks for a Secret holds a Secret's values, even when it found none.
  if (asksFor('Secret')) return true;
  const top = { ...path, segments: path.segments.slice(0, 1) };
  const isUnder = (keys: readonly string[]): boolean => keys.some((key) => covers(top, [key]));
  // A rule about a Secret's value becomes stale when the Secret is gone, so no candidate shows that it is secret.
  if (isUnder(VALUE_KEYS) && !asksFor('ConfigMap')) return true;
  const secrets = candidates.filter(({ sensitive }) => sensitive);
  // A step that changed nothing holds the object's own value, wherever an earlier rule has moved it.
  if (phase !== 'match') return secrets.length > 0;
  // Every object is a candidate for a rule's first test, so the path decides: `/spec/replicas` is not in a Secret.
  return secrets.some(({ object }) => isUnder(['metadata', ...VALUE_KEYS, ...Object.keys(object)]));
}

/** A pattern as a path for `maskValue`. A wildcard matches no public field. A dotted label key becomes one step. */
function pathOf({ segments, isPointer }: Pattern): Path {
  const names = segments.map((segment) => ('name' in segment ? segment.name : '*'));
  return isPointer || names.length <= 3 ? names : [...names.slice(0, 2), names.slice(2).join('.')];
}
