// CEL and RE2 take longer to load than most runs take, and `write()` is synchronous. So whoever gathers the schemas for a
// write calls `loadEngines` first.
import { type Json, type JsonMap, isList } from '../../../object/value.ts';
import { isCrd } from '../../../schema/crd.ts';

type Engines = typeof import('../../../cel/index.ts');

let loaded: Engines | undefined;

/** Loads what evaluates rules and patterns. Given objects, it does so only if a CRD among them has one. */
export async function loadEngines(objects?: readonly JsonMap[]): Promise<void> {
  if (loaded) return;
  if (!objects || objects.some((one) => isCrd(one) && needsEngines(one)))
    loaded = await import('../../../cel/index.ts');
}

/** What `loadEngines` loaded. A check that was silently skipped would pass a bad object, so this throws without it. */
export function engines(): Engines {
  if (!loaded) throw new Error('loadEngines() must be awaited before a write that meets a rule or a pattern');
  return loaded;
}

function needsEngines(value: Json | undefined): boolean {
  if (typeof value !== 'object' || value === null) return false;
  if (isList(value)) return value.some(needsEngines);
  if (typeof value['pattern'] === 'string' || isList(value['x-kubernetes-validations'])) return true;
  for (const key in value) if (needsEngines(value[key])) return true;
  return false;
}
