// What the server asks of an expression's literals once its types are right.
import type { Checked, Typed } from './checked.ts';
import type { Environment } from './environment.ts';
import { whyBadFormatCall } from './library/format.ts';
import { compileRegex } from './regex.ts';
import { type Item, type Node, CompileError, childrenOf } from './syntax.ts';
import { formatType, paramOf, sameType } from './types.ts';
import { CelError } from './values.ts';

/** Lists and maps that mix types, and durations, timestamps, patterns and format strings that cannot be read. */
export function checkLiterals(tree: Checked, { changes, checksArguments }: Environment): CompileError[] {
  const errors: CompileError[] = [];
  const visit = (node: Checked, mayMix: boolean): void => {
    const isFormat = node.kind === 'call' && node.name === 'format';
    if (isFormat && changes.checksFormats) errors.push(...whyBadFormatCall(node));
    if (node.kind === 'call' && checksArguments) errors.push(...badArguments(node));
    if (node.kind === 'list' && !mayMix) errors.push(...mixed(node.items));
    if (node.kind === 'map' && !mayMix)
      errors.push(...mixed(node.entries.map(({ key }) => ({ value: key, optional: false }))), ...mixed(node.entries));
    const passesOn = changes.checksFormats || node.kind === 'list' || node.kind === 'map';
    for (const child of childrenOf(node)) visit(child, isFormat || (mayMix && passesOn));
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
  const argument = args[isMethod ? 1 : 0];
  if (argument?.kind !== 'literal') return [];
  const isBad =
    name === 'matches'
      ? typeof compileRegex(argument.value as string) === 'string'
      : (name === 'duration' || name === 'timestamp') && overloads?.[0]?.run([argument.value]) instanceof CelError;
  return isBad ? [new CompileError(`invalid ${name} argument`, argument.offset)] : [];
}
