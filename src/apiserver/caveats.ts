import { entriesOf } from '../managers/entries.ts';
import type { Notice } from '../manifest/errors.ts';
import { groupKind } from '../manifest/identity.ts';
import { type JsonMap, at, stringAt } from '../manifest/value.ts';
import type { Context } from './context.ts';
import { isConversionGuessed } from './versions.ts';

/** What the model cannot know about any write to this object, whatever the write holds. */
export function caveatsOn(stored: JsonMap | undefined, { catalog, resource }: Context): Notice[] {
  const caveats: Notice[] = [];
  if (resource.origin === 'guessed') {
    const message = `the CRD of ${groupKind(resource)} is not at hand, so its defaults, list keys and checks are unknown; add it with --crds`;
    caveats.push({ code: 'NO_SCHEMA', message });
  }
  if (resource.hasCelRules) {
    caveats.push({
      code: 'CEL_NOT_EVALUATED',
      message: 'its CRD has CEL rules, which were not evaluated and may refuse it',
    });
  }
  if (at(stored, 'metadata', 'deletionTimestamp')) {
    caveats.push({
      code: 'BEING_DELETED',
      message: 'the live object is being deleted, and goes when its last finalizer does',
    });
  }
  const versions = stored
    ? [stringAt(stored, 'apiVersion'), ...(entriesOf(stored) ?? []).map((e) => e.apiVersion)]
    : [];
  for (const apiVersion of new Set(versions)) {
    if (!isConversionGuessed(apiVersion, resource, catalog)) continue;
    const message = `the live object was written or saved as ${apiVersion}; its fields are taken to be the same in ${resource.apiVersion}`;
    caveats.push({ code: 'CONVERSION_GUESSED', message });
  }
  return caveats;
}
