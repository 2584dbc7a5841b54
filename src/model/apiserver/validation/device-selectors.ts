// The CEL expressions with which a DeviceClass or a claim selects devices. Their cost is not estimated.
import type { Environment } from '../../cel/index.ts';
import type { Path } from '../../fields/path.ts';
import type { Problem } from '../../merge/conform.ts';
import { type Json, type JsonMap, at, listAt, stringAt } from '../../object/value.ts';
import { engines } from './custom/engines.ts';

interface Selector {
  readonly source: string;
  readonly path: Path;
}

const selectorsIn = (holder: Json | undefined, path: Path): Selector[] =>
  listAt(holder, 'selectors').flatMap((selector, index) => {
    const source = stringAt(selector, 'cel', 'expression');
    return source ? { source, path: [...path, 'selectors', index, 'cel', 'expression'] } : [];
  });

export function deviceSelectorsOf(object: JsonMap): Selector[] {
  if (object['apiVersion'] !== 'resource.k8s.io/v1') return [];
  if (object['kind'] === 'DeviceClass') return selectorsIn(object['spec'], ['spec']);
  const requests = [...(object['kind'] === 'ResourceClaimTemplate' ? ['spec'] : []), 'spec', 'devices', 'requests'];
  return listAt(object, ...requests).flatMap((request, index) => [
    ...selectorsIn(at(request, 'exactly'), [...requests, index, 'exactly']),
    ...listAt(request, 'firstAvailable').flatMap((one, place) =>
      selectorsIn(one, [...requests, index, 'firstAvailable', place]),
    ),
  ]);
}

function environmentOf(minor: number): Environment {
  const { BOOL, DYN, QUANTITY, STRING, createEnvironment, mapType, objectType } = engines();
  const device = objectType('kubernetes.DRADevice', {
    driver: STRING,
    attributes: mapType(STRING, mapType(STRING, DYN)),
    capacity: mapType(STRING, mapType(STRING, QUANTITY)),
    allowMultipleAllocations: BOOL,
  });
  // Selectors get some functions before other expressions do, so those of the next version are let through.
  return createEnvironment({ minor: minor + 1, binds: true }, { device });
}

/** The selectors that do not compile, less those that the live object has. */
export function checkDeviceSelectors(object: JsonMap, live: JsonMap | undefined, minor: number): Problem[] {
  const selectors = deviceSelectorsOf(object);
  if (!selectors.length) return [];
  const stored = new Set(live && deviceSelectorsOf(live).map(({ source }) => source));
  const environment = environmentOf(minor);
  return selectors.flatMap(({ source, path }): Problem[] => {
    if (stored.has(source)) return [];
    const program = engines().compile(source, environment);
    if ('error' in program)
      return [{ code: 'INVALID_EXPRESSION', path, message: `does not compile: ${program.error}` }];
    const type = engines().formatType(program.type);
    if (type === 'bool' || type === 'dyn') return [];
    return [{ code: 'INVALID_EXPRESSION', path, message: `must evaluate to bool, not ${type}` }];
  });
}
