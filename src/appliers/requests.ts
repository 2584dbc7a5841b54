// The requests that several clients make in the same way.
import type { Patch, Put } from '../model/apiserver/requests.ts';
import type { Notice } from '../model/errors/errors.ts';
import { type Entry, formatEntries } from '../model/fields/entries.ts';
import { union } from '../model/fields/field-set.ts';
import { identityOf } from '../model/object/identity.ts';
import { type JsonMap, at, stringAt, typeName, withAt } from '../model/object/value.ts';
import type { Applier } from './flow.ts';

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

/** Server-side apply as controllers send it: one request, with no migration from client-side apply. */
export function apiClient(manager: string, force: boolean): Applier {
  return {
    manager,
    *apply(object) {
      return yield { verb: 'apply', object, manager, force };
    },
  };
}

/** Why a manifest cannot be sent at all: it lacks an apiVersion, a kind or a name. Empty if it can be. */
export function whyUnsendable(object: JsonMap): Notice[] {
  const { apiVersion, kind, name } = identityOf(object);
  if (apiVersion && kind && name) return [];
  return [['apiVersion'], ['kind'], ['metadata', 'name']].flatMap((path): Notice[] => {
    const value = at(object, ...path);
    if (stringAt(value)) return [];
    const field = `.${path.join('.')}`;
    if (value !== undefined && value !== null && value !== '') {
      return [{ code: 'WRONG_TYPE', message: `must be a string, not a ${typeName(value)}`, field }];
    }
    const generated = path.length > 1 && stringAt(object, 'metadata', 'generateName');
    const advice = generated ? '; generateName works only with kubectl create' : '';
    return [{ code: 'REQUIRED', message: `is required${advice}`, field }];
  });
}

/**
 * Merges a client-side manager's `Update` entries into an applier's `Apply` entry, as kubectl, Helm and Argo CD do when
 * they move an object to server-side apply. An entry in another API version is dropped.
 */
export function foldUpdater(entries: readonly Entry[], updater: string, applier: string): readonly Entry[] {
  const main = entries.filter((entry) => !entry.subresource);
  const folded = main.filter((entry) => entry.manager === updater && entry.operation === 'Update');
  if (!folded[0]) return entries;
  const target = main.find((entry) => entry.manager === applier && entry.operation === 'Apply') ?? folded[0];
  const source = folded.find((entry) => entry.apiVersion === target.apiVersion) ?? target;
  const merged: Entry = {
    ...target,
    manager: applier,
    operation: 'Apply',
    fields: union(target.fields, source.fields),
  };
  return entries.flatMap((entry) => (entry === target ? [merged] : folded.includes(entry) ? [] : [entry]));
}
