// An expression whose nodes have their types.
import type { Overload } from './library/overload.ts';
import type { Expr } from './syntax.ts';
import type { CelType } from './types.ts';

export interface Typed {
  readonly type: CelType;
  /** For a call: those that its arguments may fit. */
  readonly overloads?: readonly Overload[];
  /** For a name: what it refers to. */
  readonly refers?: 'local' | 'variable' | 'type';
}

export type Checked = Expr<Typed>;
