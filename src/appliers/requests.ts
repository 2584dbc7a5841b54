// The requests that several clients make in the same way.
import type { Patch, Put } from '../model/apiserver/requests.ts';
import { type Entry, formatEntries } from '../model/fields/entries.ts';
import { identityOf } from '../model/object/identity.ts';
import { type JsonMap, at, withAt } from '../model/object/value.ts';

const VERSION = ['metadata', 'resourceVersion'];

/** A POST. The server refuses one with a resourceVersion, so that is removed. */
export function create(object: JsonMap, manager: string): Put {
  return { verb: 'create', object: withAt(object, VERSION, undefined), manager };
}

/** A PUT over the live object, with its resourceVersion unless the manifest states one. */
export function update(object: JsonMap, live: JsonMap, manager: string): Put {
  return { verb: 'update', object: withAt(object, VERSION, at(object, ...VERSION) ?? at(live, ...VERSION)), manager };
}

/** The patch that gives an object these entries and changes nothing else. */
export function replaceEntries(object: JsonMap, entries: readonly Entry[], manager: string): Patch {
  const patch = { metadata: { managedFields: formatEntries(entries) } };
  return { verb: 'patch', type: 'merge', target: identityOf(object), patch, manager };
}
