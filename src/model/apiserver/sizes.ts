// How large a request and a stored object may be.
import type { Notice } from '../errors/errors.ts';
import { withoutEntries } from '../fields/entries.ts';
import { goJson } from '../object/json-text.ts';
import { type Json, type JsonMap, isList } from '../object/value.ts';
import type { Hook } from './admission/plugin.ts';
import type { Write } from './requests.ts';

const MIB = 2 ** 20;
/** No flag of the server changes this. */
const MAX_REQUEST = 3 * MIB;
/** The default of etcd's `--max-request-bytes`. */
const MAX_STORED = 1.5 * MIB;

/** More than a value takes as Go's JSON, where a character has at most 6 bytes, and a number 25. */
function mostBytes(value: Json | undefined): number {
  if (typeof value === 'string') return 6 * value.length + 3;
  let size = 26;
  if (isList(value)) for (let index = 0; index < value.length; index++) size += mostBytes(value[index]);
  else if (typeof value === 'object') {
    for (const key in value) {
      const child = value[key];
      size += 6 * key.length + 6 + (typeof child === 'string' ? 6 * child.length : mostBytes(child));
    }
  }
  return size;
}

/** An object's size as Go's JSON, such as `3.10 MiB`; undefined if it is within the limit. */
function sizeBeyond(object: JsonMap, limit: number): string | undefined {
  if (mostBytes(object) <= limit) return undefined;
  const { length } = new TextEncoder().encode(goJson(object));
  return length > limit ? `${(length / MIB).toFixed(2)} MiB` : undefined;
}

export function whyTooLarge(request: Write): Notice | undefined {
  const size = sizeBeyond(request.verb === 'patch' ? request.patch : request.object, MAX_REQUEST);
  const message = `the request has ${size}, and the server takes at most 3 MiB; split the object`;
  return size ? { code: 'REQUEST_TOO_LARGE', message } : undefined;
}

export const checkStoredSize: Hook = (object, { live, resource, skipsWarnings }) => {
  if (object === live || skipsWarnings) return undefined;
  // A built-in kind is stored as protobuf, where managedFields take much less room than in JSON, so they are left out.
  const size = sizeBeyond(resource.origin === 'built-in' ? withoutEntries(object) : object, MAX_STORED);
  const message = `it has about ${size}, and is refused unless etcd takes more than its default of 1.5 MiB; split the object`;
  return size ? { warnings: [{ code: 'BEYOND_DEFAULT_LIMIT', message }] } : undefined;
};
