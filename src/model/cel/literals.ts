// What the server asks of an expression's literals once its types are right.
import type { Checked, Typed } from './checked.ts';
import { whyBadFormatCall } from './library/format.ts';
import { compileRegex } from './regex.ts';
import { type Item, type Node, CompileError, childrenOf } from './syntax.ts';
import { formatType, paramOf, sameType } from './types.ts';
import { CelError } from './values.ts';

/** Lists and maps that mix types, and durations, timestamps, patterns and format strings that cannot be read. */
export function checkLiterals(tree: Checked): CompileError[] {
  const errors: CompileError[] = [];
  const visit = (node: Checked, mayMix: boolean): void => {
    if (node.kind === 'call') errors.push(...badArguments(node));
    if (node.kind === 'list' && !mayMix) errors.push(...mixed(node.items));
    if (node.kind === 'map' && !mayMix)
      errors.push(...mixed(node.entries.map(({ key }) => ({ value: key, optional: false }))), ...mixed(node.entries));
    for (const child of childrenOf(node)) visit(child, mayMix || (node.kind === 'call' && node.name === 'format'));
  };
  visit(tree, false);
  return errors;
}

function mixed(items: readonly Item<Typed>[]): CompileError[] {
  const types = items.map(({ value, optional }) => (optional ? paramOf(value.type) : value.type));
  const [first] = types;
  const index = types.findIndex((type) => first && !sameType(first, type));
  const other = types[index];
  if (!first || !other) return [];
  const message = `expected type '${formatType(first)}' but found '${formatType(other)}'`;
  return [new CompileError(message, items[index]?.value.offset)];
}

function badArguments(node: Node<'call', Typed>): CompileError[] {
  const { name, args, isMethod, overloads } = node;
  if (name === 'format') return whyBadFormatCall(node);
  const argument = args[isMethod ? 1 : 0];
  if (argument?.kind !== 'literal') return [];
  const isBad =
    name === 'matches'
      ? typeof compileRegex(argument.value as string) === 'string'
      : (name === 'duration' || name === 'timestamp') && overloads?.[0]?.run([argument.value]) instanceof CelError;
  return isBad ? [new CompileError(`invalid ${name} argument`, argument.offset)] : [];
}
