import { type Quantity, formatQuantity, parseQuantity } from '../../object/quantity.ts';
import { type Json, type JsonMap, at, isEmpty, listAt, mapAt, stringAt } from '../../object/value.ts';

export const isHugePages = (name: string): boolean => name.startsWith('hugepages-');

function add(left: Quantity | undefined, right: Quantity | undefined): Quantity | undefined {
  if (!left || !right) return left ?? right;
  return { nanos: left.nanos + right.nanos, format: left.nanos ? left.format : right.format };
}

const larger = (left: Quantity | undefined, right: Quantity | undefined): Quantity | undefined =>
  !left || (right && right.nanos > left.nanos) ? right : left;

/** The most that a pod's containers need at one time: sidecars keep running, and other init containers take turns. */
export function containersNeed(spec: JsonMap, side: 'requests' | 'limits', name: string): Quantity | undefined {
  const amount = (container: Json): Quantity | undefined => parseQuantity(stringAt(container, 'resources', side, name));
  let running = listAt(spec, 'containers').map(amount).reduce(add, undefined);
  let [sidecars, starting]: (Quantity | undefined)[] = [];
  for (const container of listAt(spec, 'initContainers')) {
    const together = add(amount(container), sidecars);
    if (at(container, 'restartPolicy') === 'Always') [running, sidecars] = [add(running, amount(container)), together];
    starting = larger(starting, together);
  }
  return larger(running, starting);
}

const containersOf = (spec: JsonMap): Json[] => [...listAt(spec, 'containers'), ...listAt(spec, 'initContainers')];

function totals(spec: JsonMap, side: 'requests' | 'limits', names: readonly string[]): JsonMap {
  return Object.fromEntries(
    names.flatMap((name) => {
      const total = containersNeed(spec, side, name);
      return total ? [[name, formatQuantity(total)]] : [];
    }),
  );
}

/** A pod's own limits and requests with their defaults: huge pages and requests come from its containers, or else its limits. */
function defaultedResources(spec: JsonMap): { readonly limits: JsonMap; readonly requests: JsonMap } | undefined {
  const resources = mapAt(spec, 'resources');
  if (!resources['limits'] && !resources['requests']) return undefined;
  const pages = containersOf(spec)
    .flatMap((container) => Object.keys(mapAt(container, 'resources', 'limits')))
    .filter((name) => isHugePages(name) && !at(resources, 'requests', name));
  const limits = { ...totals(spec, 'limits', pages), ...mapAt(resources, 'limits') };
  const requests = { ...limits, ...totals(spec, 'requests', ['cpu', 'memory']), ...mapAt(resources, 'requests') };
  return { limits, requests };
}

/** A pod's spec with default requests, if it has limits of its own. */
export function withPodRequests(spec: JsonMap): JsonMap {
  const defaulted = defaultedResources(spec);
  if (!defaulted || isEmpty(defaulted.limits)) return spec;
  return { ...spec, resources: { ...mapAt(spec, 'resources'), ...defaulted } };
}

/** A pod's spec with default requests, and a limit for each requested resource that all its containers limit. */
export function withPodRequestsAndLimits(spec: JsonMap): JsonMap {
  const defaulted = defaultedResources(spec);
  if (!defaulted) return spec;
  const { requests } = defaulted;
  const implied = Object.keys(requests).flatMap((name) => {
    const isLimited = containersOf(spec).every((container) => at(container, 'resources', 'limits', name));
    const limit = isLimited && larger(containersNeed(spec, 'limits', name), parseQuantity(stringAt(requests, name)));
    return limit ? [[name, formatQuantity(limit)] as const] : [];
  });
  const limits = { ...Object.fromEntries(implied), ...defaulted.limits };
  return { ...spec, resources: { ...mapAt(spec, 'resources'), requests, ...(!isEmpty(limits) && { limits }) } };
}
