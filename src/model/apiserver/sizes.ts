// How large a request and a stored object may be.
import type { Notice } from '../errors/errors.ts';
import { withoutEntries } from '../fields/entries.ts';
import { formatJson, goJson } from '../object/json-text.ts';
import type { JsonMap } from '../object/value.ts';
import type { Hook } from './admission/plugin.ts';
import type { Write } from './requests.ts';

const MIB = 2 ** 20;
/** No flag of the server changes this. */
const MAX_REQUEST = 3 * MIB;
/** The default of etcd's `--max-request-bytes`. */
const MAX_STORED = 1.5 * MIB;

/** An object's size as Go's JSON, such as `3.10 MiB`; undefined if it is within the limit. */
function sizeBeyond(object: JsonMap, limit: number): string | undefined {
  // Go writes a character in six bytes at most.
  if (formatJson(object).length * 6 <= limit) return undefined;
  const { length } = new TextEncoder().encode(goJson(object));
  return length > limit ? `${(length / MIB).toFixed(2)} MiB` : undefined;
}

export function whyTooLarge(request: Write): Notice | undefined {
  const size = sizeBeyond(request.verb === 'patch' ? request.patch : request.object, MAX_REQUEST);
  const message = `the request has ${size}, and the server takes at most 3 MiB; split the object`;
  return size ? { code: 'REQUEST_TOO_LARGE', message } : undefined;
}

export const checkStoredSize: Hook = (object, { live, resource }) => {
  if (object === live) return undefined;
  // A built-in kind is stored as protobuf, where managedFields take much less room than in JSON, so they are left out.
  const size = sizeBeyond(resource.origin === 'built-in' ? withoutEntries(object) : object, MAX_STORED);
  const message = `it has about ${size}, and is refused unless etcd takes more than its default of 1.5 MiB; split the object`;
  return size ? { warnings: [{ code: 'BEYOND_DEFAULT_LIMIT', message }] } : undefined;
};
