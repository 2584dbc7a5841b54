import type { Value } from './values.ts';

/** A parsed expression. `X` is what later stages know about each node. */
export type Expr<X = unknown> = X & { readonly offset: number } & (
    | { readonly kind: 'literal'; readonly value: Value }
    | { readonly kind: 'name'; readonly name: string }
    /** `a.b`, `a.?b` or `has(a.b)`. */
    | { readonly kind: 'select'; readonly operand: Expr<X>; readonly field: string; readonly mode: SelectMode }
    /** Operators too, under names such as `_+_`. A method's receiver is its first argument. */
    | { readonly kind: 'call'; readonly name: string; readonly isMethod: boolean; readonly args: readonly Expr<X>[] }
    | { readonly kind: 'logic'; readonly operator: '&&' | '||'; readonly terms: readonly Expr<X>[] }
    | { readonly kind: 'list'; readonly items: readonly Item<X>[] }
    | { readonly kind: 'map'; readonly entries: readonly Entry<X>[] }
    /** The keys are string literals. */
    | { readonly kind: 'struct'; readonly name: string; readonly entries: readonly Entry<X>[] }
    | Loop<X>
    /** `body`, with `value` under a name. Only macros make these. */
    | { readonly kind: 'bind'; readonly name: string; readonly value: Expr<X>; readonly body: Expr<X> }
  );

export type SelectMode = 'plain' | 'optional' | 'test';

export interface Item<X = unknown> {
  readonly value: Expr<X>;
  /** Written with `?`: the value is an optional, and an empty one is left out. */
  readonly optional: boolean;
}

export interface Entry<X = unknown> extends Item<X> {
  readonly key: Expr<X>;
}

/** A macro that goes through a list or a map. */
interface Loop<X> {
  readonly kind: 'loop';
  /** What is made of the values of `body`. For `entries`, each is a map, and they are joined. */
  readonly yields: 'all' | 'exists' | 'existsOne' | 'list' | 'map' | 'entries';
  readonly range: Expr<X>;
  /** One name is an item or a key. Two are an index or a key, and its value. */
  readonly names: readonly string[];
  readonly filter: Expr<X> | undefined;
  readonly body: Expr<X>;
}

export type Node<Kind extends Expr['kind'], X = unknown> = Extract<Expr<X>, { readonly kind: Kind }>;

/** Why an expression does not compile, and where in its text. */
export class CompileError extends Error {
  readonly offset: number | undefined;

  constructor(message: string, offset?: number) {
    super(message);
    this.offset = offset;
  }
}

export function childrenOf<X>(node: Expr<X>): readonly Expr<X>[] {
  switch (node.kind) {
    case 'select':
      return [node.operand];
    case 'call':
      return node.args;
    case 'logic':
      return node.terms;
    case 'list':
      return node.items.map(({ value }) => value);
    case 'map':
    case 'struct':
      return node.entries.flatMap(({ key, value }) => [key, value]);
    case 'loop':
      return node.filter ? [node.range, node.filter, node.body] : [node.range, node.body];
    case 'bind':
      return [node.value, node.body];
    default:
      return [];
  }
}

/** `a.b.c` as one dotted name; undefined for any other expression. */
export function dottedName(node: Expr): string | undefined {
  if (node.kind === 'name') return node.name;
  const prefix = node.kind === 'select' && node.mode === 'plain' ? dottedName(node.operand) : undefined;
  return prefix && node.kind === 'select' ? `${prefix}.${node.field}` : undefined;
}

/** The words that cannot name a variable. Kubernetes escapes a field that has one of them for its name. */
export const RESERVED: ReadonlySet<string> = new Set(
  'as break const continue else false for function if import in let loop namespace null package return true var void while'.split(
    ' ',
  ),
);
