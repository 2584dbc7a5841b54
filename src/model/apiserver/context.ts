import type { Notice } from '../errors/errors.ts';
import { formatPath } from '../fields/path.ts';
import type { Problem } from '../merge/conform.ts';
import type { JsonMap } from '../object/value.ts';
import type { Catalog } from '../schema/catalog.ts';
import type { Resource } from '../schema/resource.ts';
import type { Outcome } from './requests.ts';

/** What every step of one write needs to know. */
export interface Context {
  readonly catalog: Catalog;
  readonly resource: Resource;
  /** The stored object, in the resource's version; undefined on a create. */
  readonly live: JsonMap | undefined;
  readonly subresource: 'status' | 'scale' | undefined;
  /** The time for the entries that this write touches, in RFC 3339. */
  readonly now: string;
  /** Set where only the stored form matters, so that CEL and RE2 need not be loaded for a CRD's rules and patterns. */
  readonly skipsExpressions?: boolean;
}

export function noticeOf({ code, path, message }: Problem): Notice {
  return { code, message, ...(path.length > 0 && { field: formatPath(path) }) };
}

export function refuse(problems: readonly Problem[], attempted?: JsonMap): Outcome {
  return { status: 'invalid', errors: problems.map(noticeOf), attempted, caveats: [] };
}
