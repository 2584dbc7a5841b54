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

/** A pod that has limits of its own requests what its containers do, or else its limits. */
export function withPodResources(spec: JsonMap): JsonMap {
  const resources = mapAt(spec, 'resources');
  if (!resources['limits'] && !resources['requests']) return spec;
  const totals = (side: 'requests' | 'limits', names: readonly string[]): JsonMap =>
    Object.fromEntries(
      names.flatMap((name) => {
        const total = containersNeed(spec, side, name);
        return total ? [[name, formatQuantity(total)]] : [];
      }),
    );
  const pages = [...listAt(spec, 'containers'), ...listAt(spec, 'initContainers')]
    .flatMap((container) => Object.keys(mapAt(container, 'resources', 'limits')))
    .filter((name) => isHugePages(name) && !at(resources, 'requests', name));
  const limits = { ...totals('limits', pages), ...mapAt(resources, 'limits') };
  if (isEmpty(limits)) return spec;
  const requests = { ...limits, ...totals('requests', ['cpu', 'memory']), ...mapAt(resources, 'requests') };
  return { ...spec, resources: { ...resources, limits, requests } };
}
