// Tries each field of a kind in turn, as dry runs: first with a value that the server takes, then with odd ones.
import type { Write } from '../../../src/model/apiserver/requests.ts';
import type { Catalog } from '../../../src/model/schema/catalog.ts';
import type { Cluster } from '../../support/control-plane.ts';
import { type Answer, isHazard, read, send } from '../../support/writes.ts';
import { ODD_TEXT, zero } from './edits.ts';
import { named } from './fixtures.ts';
import { random } from './random.ts';
import { placesOf, reach, siteOf } from './values.ts';

interface Exchange {
  readonly write: Write;
  readonly live: any;
  readonly answer: Answer;
}

const TRIES = 4;

/** `done` holds the fields that another seed has already had accepted. */
export async function* sweep(cluster: Cluster, catalog: Catalog, seed: any, number: number, done: Set<string>) {
  const resource = catalog.find(seed)!;
  const stored = named(seed, resource, 2 * number);
  const creation: Write = { verb: 'apply', manager: 'ci', object: stored.object };
  const hasLive = resource.hasStatus && !isHazard(creation, stored.target);
  if (hasLive) await send(cluster, creation, stored.target);
  const rng = random(number);

  for (const place of placesOf(resource.type)) {
    const inStatus = hasLive && place.keys[0] === 'status';
    const { object: start, target } = inStatus ? stored : named(seed, resource, 2 * number + 1);
    if (done.has(siteOf(place))) continue;
    const live = inStatus ? await read(cluster, target) : undefined;
    const exchange = async (sent: any): Promise<Exchange[]> => {
      const request = { manager: 'ci', object: structuredClone(sent) };
      const write: Write = live
        ? { ...request, verb: 'apply', subresource: 'status' }
        : { ...request, verb: rng.pick(['apply', 'create']) };
      return send(cluster, write, target, true).then(
        (answer) => [{ write, live, answer }],
        () => [],
      );
    };
    for (let attempt = 0; attempt < TRIES && !done.has(siteOf(place)); attempt++) {
      const object = structuredClone(start);
      const parent = reach(object, resource.type, place.keys, rng, 0);
      const tried = await exchange(object);
      yield* tried;
      if (!parent || tried[0]?.answer.status !== 'stored') continue;
      done.add(siteOf(place));
      const key = place.keys.at(-1)!;
      for (const odd of oddValues(parent[key], rng.pick(ODD_TEXT))) {
        parent[key] = odd;
        yield* await exchange(object);
      }
    }
  }
}

function oddValues(value: unknown, text: string): unknown[] {
  if (Array.isArray(value)) return [[], [...value, ...value], ...oddValues(value[0], text).map((item) => [item])];
  if (typeof value === 'number') return [null, 0, -1, 70_000];
  return typeof value === 'string' ? [null, '', 'Not Valid!', text] : [null, zero(value)];
}
