import type { FileLine } from '../../model/errors/errors.ts';
import type { Pattern } from '../../model/fields/pattern.ts';
import type { Json } from '../../model/object/value.ts';

export const OPS = ['add', 'remove', 'replace', 'move', 'copy', 'test'] as const;

/** What RFC 6902 names with an empty path. */
export const WHOLE_OBJECT: Pattern = { text: '', isPointer: true, segments: [] };

/** An RFC 6902 operation whose paths are patterns. */
export type Operation = { readonly path: Pattern; readonly source: FileLine } & (
  | { readonly op: 'add' | 'replace' | 'test'; readonly value: Json }
  | { readonly op: 'move' | 'copy'; readonly from: Pattern }
  | { readonly op: 'remove' }
  /** An invalid operation, which never succeeds. Only `yaml-patch` lets it load, as the original tool does. */
  | { readonly op: 'invalid'; readonly written: string; readonly problem: string }
);

/** A rule with its shorthands spelled out. */
export interface Rule {
  readonly kind: 'ignore' | 'patch';
  readonly name: string;
  readonly todo: boolean;
  /** An object matches if each of these would succeed on it. */
  readonly match: readonly Operation[];
  readonly steps: readonly Operation[];
  readonly source: FileLine;
}
