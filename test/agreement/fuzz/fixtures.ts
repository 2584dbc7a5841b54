import { readFileSync } from 'node:fs';
import { load } from 'js-yaml';
import { loadEngines } from '../../../src/model/apiserver/validation/custom/engines.ts';
import type { Identity } from '../../../src/model/object/identity.ts';
import type { Resource } from '../../../src/model/schema/resource.ts';

// The trip through JSON unties YAML's aliases, so that one place can be edited alone.
const fixture = (name: string): any =>
  JSON.parse(JSON.stringify(load(readFileSync(new URL(`fixtures/${name}.yaml`, import.meta.url), 'utf8'))));

export const SEEDS: readonly any[] = fixture('seeds');
export const CRDS: readonly any[] = fixture('crds');
await loadEngines(CRDS);
export const HINTS: Record<'values' | 'choices' | 'beside', Record<string, any>> = fixture('hints');

/** A copy of a seed under a name made from a number. Some kinds must be named after what they hold. */
export function named(seed: any, { namespaced }: Resource, number: number): { object: any; target: Identity } {
  const object = structuredClone(seed);
  const { apiVersion, kind, spec } = object;
  if (kind === 'CustomResourceDefinition') spec.group = `n${number}.${spec.group}`;
  const special: Record<string, () => string> = {
    CustomResourceDefinition: () => `${spec.names.plural}.${spec.group}`,
    APIService: () => `${spec.version}.${spec.group}`,
    IPAddress: () => `11.${(number >> 16) & 255}.${(number >> 8) & 255}.${number & 255}`,
  };
  const name = special[kind]?.() ?? `n${number}`;
  object.metadata = { name, ...(namespaced && { namespace: 'default' }) };
  return { object, target: { apiVersion, kind, name, namespace: namespaced ? 'default' : '' } };
}
