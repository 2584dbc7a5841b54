// Finds the fields behind feature gates that are off: a server with its default gates drops them from a write, and one
// with every gate on does not.
import type { Write } from '../../src/model/apiserver/requests.ts';
import type { Bundle } from '../../src/model/schema/bundle.ts';
import { createCatalog } from '../../src/model/schema/catalog.ts';
import type { Type } from '../../src/model/schema/type.ts';
import { SEEDS, named } from '../../test/agreement/fuzz/fixtures.ts';
import { random } from '../../test/agreement/fuzz/random.ts';
import { type Place, collectFields, placesOf, reach, siteOf } from '../../test/agreement/fuzz/values.ts';
import type { Cluster } from '../../test/support/control-plane.ts';
import { send } from '../../test/support/writes.ts';

/** The flags of the second server. */
export const ALL_GATES_ON = ['--feature-gates=AllAlpha=true,AllBeta=true', '--runtime-config=api/all=true'];

const TRIES = 6;

/** The gated fields of each Go type. */
export async function readGates(plain: Cluster, open: Cluster, bundle: Bundle): Promise<Record<string, string[]>> {
  const catalog = createCatalog(bundle);
  const settled = new Map<string, boolean>();
  for (const [number, seed] of SEEDS.entries()) {
    const resource = catalog.find(seed);
    if (!resource) continue;
    const { object, target } = named(seed, resource, number);
    const created =
      resource.hasStatus &&
      (await Promise.all([plain, open].map((one) => send(one, { verb: 'apply', manager: 'probe', object }, target))));
    const has = async (cluster: Cluster, sent: any, { id, keys }: Place): Promise<boolean | undefined> => {
      const write: Write =
        keys[0] === 'status' && created
          ? {
              verb: 'patch',
              type: 'merge',
              manager: 'probe',
              subresource: 'status',
              target,
              patch: { status: sent.status },
            }
          : { verb: 'create', manager: 'probe', object: sent };
      const answer = await send(cluster, write, target, true);
      return answer.status === 'stored' ? fieldsOf(answer.object, resource.type).has(id) : undefined;
    };
    const fresh = named(seed, resource, SEEDS.length + number).object;
    const places = placesOf(resource.type);
    for (const place of places) {
      const above = (other: Place): boolean =>
        other.keys.every((key, index) => key === place.keys[index]) && settled.get(siteOf(other)) === true;
      if (settled.has(siteOf(place)) || place.keys[0] === 'metadata' || places.some(above)) continue;
      for (let attempt = 0; attempt < TRIES && !settled.has(siteOf(place)); attempt++) {
        const sent = structuredClone(fresh);
        // Beside the choice that a struct has already made, a gated one is the only kind that gets through.
        const parent = reach(sent, resource.type, place.keys, random(attempt), 0, attempt % 2 === 1);
        // A zero value may vanish with no gate at all.
        const telling = Boolean(parent?.[place.keys.at(-1) ?? '']);
        const kept = await has(plain, sent, place);
        if (kept) settled.set(siteOf(place), false);
        else if (kept === false && telling && (await has(open, sent, place)) !== false)
          settled.set(siteOf(place), true);
      }
    }
  }
  const gates: Record<string, string[]> = {};
  const sites = [...settled].map(([site, gated]) => ({ gated, parts: site.split(' ') as [string, string] }));
  for (const {
    parts: [id, parent],
  } of sites.filter(({ gated }) => gated)) {
    const everywhere = !sites.some(({ gated, parts }) => !gated && parts[0] === id);
    const [type, field] = [id.slice(0, id.lastIndexOf('.')), id.slice(id.lastIndexOf('.') + 1)];
    gates[type] = [...new Set([...(gates[type] ?? []), everywhere ? field : `${parent}.${field}`])].sort();
  }
  return Object.fromEntries(Object.entries(gates).sort(([left], [right]) => (left < right ? -1 : 1)));
}

function fieldsOf(object: unknown, type: Type): Set<string> {
  const found = new Set<string>();
  collectFields(object, type, found);
  return found;
}
