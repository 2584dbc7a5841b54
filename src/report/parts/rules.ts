import { describeSource } from '../../model/errors/errors.ts';
import { label } from '../../model/object/identity.ts';
import { formatJson } from '../../model/object/json-text.ts';
import type { Json } from '../../model/object/value.ts';
import { count } from '../../model/text/words.ts';
import { yamlLines } from '../../model/yaml/write.ts';
import type { StaleRule, TodoRule } from '../../workflows/redact/rules.ts';
import type { Hidden } from '../../workflows/rules/apply.ts';
import { type Line, line } from './lines.ts';
import { printable, printableLines } from './printable.ts';

/** A line for each stale rule. The copies that a list of values makes of one rule may all go stale in the same way. */
export function describeStale(rules: readonly StaleRule[]): string[] {
  return [...new Set(rules.map(describeOne))];
}

export function staleLines(rules: readonly StaleRule[]): Line[] {
  return describeStale(rules).map((text) => line(text, 'warning'));
}

/** Where a rule is, and which part of it did nothing. */
function describeOne({ name, source, phase, operation }: StaleRule): string {
  const who = name ? `rule ${JSON.stringify(name)}` : 'this rule';
  const missed = phase === 'match' ? 'no object got past' : 'no object was changed by';
  const problem =
    phase === 'done'
      ? 'both sides now agree on what it hides'
      : `${missed} ${describeOperation(operation, formatJson)}`;
  return printable(`${describeSource(source)}: ${who} is stale: ${problem}`);
}

/** An operation as `add <path>: <value>`, `remove <path>` or `move <path> from <from>`. */
export function describeOperation(
  { op, path, from, value }: StaleRule['operation'],
  show: (value: Json) => string,
): string {
  return `${op} ${path}${from === undefined ? '' : ` from ${from}`}${value === undefined ? '' : `: ${show(value)}`}`;
}

/** One sentence on how much the rules did. */
export function describeHidden({ ignoredObjects, patchedObjects, patchedFields }: Hidden): string {
  const changed = `${count(patchedFields, 'field')} in ${count(patchedObjects, 'object')}`;
  return `Rules dropped ${count(ignoredObjects, 'object')} and changed ${changed}.`;
}

/** Each todo, with the values that it hides in each object. */
export function formatTodos(todos: readonly TodoRule[]): string {
  const lines = todos.flatMap(({ name, changes }) => [
    `todo: ${name || '(no name)'}${changes.length ? '' : ' (changes nothing)'}`,
    ...changes.flatMap((change) => [
      `  ${label(change)} (${describeSource(change.source)}) had:`,
      ...yamlLines(change.undo).map((text) => `    ${text}`),
    ]),
  ]);
  return printableLines(lines);
}
