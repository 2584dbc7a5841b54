import type { Path } from '../../../fields/path.ts';
import type { Problem } from '../../../merge/conform.ts';
import { groupParts, itemStep, partsOf } from '../../../merge/parts.ts';
import { type Json, type JsonMap, at, equal, isList, isMap, own } from '../../../object/value.ts';
import { OBJECT_META } from '../../../schema/link.ts';
import type { Resource } from '../../../schema/resource.ts';
import type { Type } from '../../../schema/type.ts';
import { declaredUnder } from '../../decode/custom-resource.ts';
import { brokenConstraints, whyWrongType } from './constraints.ts';

/**
 * Where a custom resource breaks its CRD's schema. As on the server, an update is excused what it does not change:
 * since 1.30, and in a write to the status since 1.33.
 */
export function checkCustomResource(
  object: JsonMap,
  live: JsonMap | undefined,
  { type, replicasPath, minor }: Resource,
  onlyStatus: boolean,
  patterns: boolean,
): Problem[] {
  const problems: Problem[] = [];
  const report = (code: string, path: Path, message: string): void => void problems.push({ code, path, message });

  function check(value: Json, old: Json | undefined, type: Type, path: Path): void {
    const { definition } = type;
    if (type.name === OBJECT_META || (value === null && definition.nullable) || equal(value, old)) return;
    const wrongType = whyWrongType(value, definition);
    if (wrongType) return report('WRONG_TYPE', path, wrongType);
    for (const message of brokenConstraints(value, definition, patterns)) report('INVALID_VALUE', path, message);
    if (isList(value)) checkItems(value, old, type, path);
    if (!isMap(value)) return;
    const embedded = path.length && definition['x-kubernetes-embedded-resource'] ? ['apiVersion', 'kind'] : [];
    for (const key of definition.required ?? [])
      if (own(value, key) === undefined) report('REQUIRED', [...path, key], 'is required');
    for (const key of embedded) if (!value[key]) report('REQUIRED', [...path, key], 'is required');
    for (const key of Object.keys(value)) {
      const below = declaredUnder(type, key);
      if (below) check(value[key] as Json, at(old, key), below, [...path, key]);
    }
  }

  function checkItems(items: readonly Json[], old: Json | undefined, type: Type, path: Path): void {
    const { list } = type;
    if (!list) return;
    if (list.relation === 'atomic')
      return items.forEach((item, index) => check(item, undefined, list.item, [...path, index]));
    const [parts, former] = [partsOf(items, type), groupParts(partsOf(old, type))];
    const hadDuplicates = [...former.values()].some((group) => group.length > 1);
    const seen = new Set<string>();
    for (const [index, { key, value }] of parts.entries()) {
      const step = itemStep(value, list);
      if (step && seen.has(key) && !hadDuplicates) report('DUPLICATE_KEY', [...path, step], 'is listed more than once');
      seen.add(key);
      check(value, former.get(key)?.[0].value, list.item, [...path, (list.relation === 'map' && step) || index]);
    }
  }

  const status = declaredUnder(type, 'status');
  if (!onlyStatus) check(object, minor < 30 ? undefined : live, type, []);
  else if (status && object['status'])
    check(object['status'], minor < 33 ? undefined : live?.['status'], status, ['status']);
  const replicas = replicasPath && !onlyStatus ? at(object, ...replicasPath) : undefined;
  if (typeof replicas === 'number' && replicas < 0) report('INVALID_VALUE', replicasPath ?? [], 'cannot be negative');
  return problems;
}
