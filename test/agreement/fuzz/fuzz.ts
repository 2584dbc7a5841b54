// The differential fuzzer: random histories of writes go to a real server, and each write also goes to the model.
import type { Outcome, Write } from '../../../src/model/apiserver/requests.ts';
import { at } from '../../../src/model/object/value.ts';
import { loadBundle } from '../../../src/model/schema/bundle.ts';
import { type Catalog, createCatalog } from '../../../src/model/schema/catalog.ts';
import type { Disagreement } from '../../support/compare.ts';
import type { Cluster } from '../../support/control-plane.ts';
import { judge, predict } from '../../support/judge.ts';
import { type Answer, installCrds, isHazard, pathOf, read, send } from '../../support/writes.ts';
import { CRDS, SEEDS, named } from './fixtures.ts';
import { applierKey, nextWrite, replacing } from './history.ts';
import { random } from './random.ts';
import { sweep } from './sweep.ts';
import { collectFields, placesOf } from './values.ts';

interface FuzzOptions {
  readonly seed: number;
  readonly cases: number;
  /** In place of random histories, try every field with a good value and with odd ones. */
  readonly sweep?: boolean;
  /** Only the history of this number, as a finding names it. */
  readonly only?: number;
  /** Only these kinds. */
  readonly kinds?: readonly string[];
}

export interface Finding extends Disagreement {
  readonly kind: string;
  readonly case: number;
  readonly write: Write;
  readonly live: unknown;
}

export interface FuzzReport {
  readonly writes: Record<Answer['status'], number>;
  readonly disagreements: Finding[];
  /** Writes that the server refused for a value that the model does not check. */
  readonly unchecked: Finding[];
  /** Disagreements that a caveat of the model's announced. */
  readonly excused: Finding[];
  /** The fields that no accepted object had. */
  readonly unreached: string[];
}

const STEPS = 12;
const WORKERS = 4;
/** Refusals that the model must share. The rest are value checks, of which it has only the common ones. */
const STRUCTURAL =
  /immutable|may not change|cannot change|updates to|may not be updated|can not be changed|typed patch|cannot be handled|strict decoding|unmarshal/;
/** Refusals that depend on other objects. */
const CIRCUMSTANTIAL = /already allocated|failed to allocate|only one default|is already marked as default/i;
/** The caveats that say that an answer may be wrong on this very server. */
const EXCUSES = new Set(['IP_FAMILIES_ASSUMED', 'HIDDEN_FIELD', 'STATUS_GATED', 'ESTABLISHMENT_ASSUMED']);
/** The server's own controllers write to these, so a live object can be stale by the time of the next write. */
const CONTESTED = new Set(['CustomResourceDefinition', 'FlowSchema']);

export async function fuzz(cluster: Cluster, options: FuzzOptions): Promise<FuzzReport> {
  const { major, minor } = (await cluster.request('GET', '/version')).body;
  const catalog = createCatalog(await loadBundle(`${major}.${minor}`), CRDS);
  await installCrds(cluster, CRDS);
  const seeds = SEEDS.filter((seed) => catalog.find(seed) && (options.kinds?.includes(seed.kind) ?? true));
  if (!seeds.length) throw new Error('there is no seed of that kind');
  const writes = { stored: 0, conflict: 0, invalid: 0 };
  const report: FuzzReport = { writes, disagreements: [], unchecked: [], excused: [], unreached: [] };
  const [reached, swept] = [new Set<string>(), new Set<string>()];

  let next = 0;
  const work = async (): Promise<void> => {
    for (let index = next++; index < (options.sweep ? seeds.length : options.cases); index = next++) {
      if (index !== (options.only ?? index)) continue;
      const seed = seeds[index % seeds.length];
      const number = options.seed * 100_003 + index;
      const exchanges = options.sweep
        ? sweep(cluster, catalog, seed, number, swept)
        : history(cluster, catalog, seed, number);
      for await (const { write, live, answer } of exchanges) {
        writes[answer.status]++;
        if (answer.status === 'stored') collectFields(answer.object, catalog.find(answer.object as any)!.type, reached);
        if (answer.status === 'invalid' && CIRCUMSTANTIAL.test(answer.message)) continue;
        const outcome = predict(write, live, answer, catalog);
        const found = judge(write, live, answer, outcome, options.sweep);
        if (found) report[classify(answer, outcome)].push({ ...found, kind: seed.kind, case: index, write, live });
      }
    }
  };
  await Promise.all(Array.from({ length: WORKERS }, work));
  const fields = new Set(seeds.flatMap((seed) => placesOf(catalog.find(seed)!.type).map(({ id }) => id)));
  return { ...report, unreached: [...fields].filter((id) => !reached.has(id)).sort() };
}

function classify(answer: Answer, outcome: Outcome): 'disagreements' | 'unchecked' | 'excused' {
  if (outcome.caveats.some(({ code }) => EXCUSES.has(code))) return 'excused';
  // The write that takes the last finalizer is answered with an object that was never stored.
  const last =
    answer.status === 'stored' && outcome.status === 'stored' && !at(answer.object, 'metadata', 'finalizers');
  if (last && outcome.caveats.some(({ code }) => code === 'BEING_DELETED')) return 'excused';
  const valueCheck = answer.status === 'invalid' && outcome.status === 'stored' && !STRUCTURAL.test(answer.message);
  return valueCheck ? 'unchecked' : 'disagreements';
}

async function* history(cluster: Cluster, catalog: Catalog, first: any, number: number) {
  const rng = random(number);
  const otherVersions = SEEDS.filter((one) => one.kind === first.kind && one.apiVersion !== first.apiVersion);
  const applied = new Map<string, unknown>();
  let live: any;
  let manifest: any;
  for (let step = 0; step <= STEPS; step++) {
    const chosen = otherVersions.length && rng.chance(0.3) ? rng.pick(otherVersions) : first;
    const resource = catalog.find(chosen)!;
    const { object, target } = named(chosen, resource, number);
    if (live && (live.apiVersion !== target.apiVersion || CONTESTED.has(target.kind)))
      live = await read(cluster, target);
    const write =
      step === STEPS && manifest?.apiVersion === target.apiVersion
        ? replacing(live, manifest)
        : nextWrite({ resource, target, seed: object, live, applied }, rng);
    // Many kinds take most of their fields only when they are new, so a history starts with a few tries.
    const dryRun = (!live && step < 3) || isHazard(write, target);
    // A request that makes the server panic gets no answer.
    const answer = await send(cluster, write, target, dryRun).catch(() => undefined);
    if (!answer) break;
    if (dryRun && live) continue;
    if (!CONTESTED.has(target.kind) || !(await raced(cluster, target, live, answer))) yield { write, live, answer };
    if (answer.status !== 'stored' || dryRun) continue;
    live = answer.object;
    if (write.verb !== 'patch' && !write.subresource) manifest = write.object;
    if (live.metadata.finalizers && rng.chance(0.2)) {
      await cluster.request('DELETE', pathOf(target));
      live = await read(cluster, target);
    }
    if (!live || (live.metadata.deletionTimestamp && !live.metadata.finalizers)) break;
    if (write.verb === 'apply')
      applied.set(applierKey(write.manager, target.apiVersion, write.subresource), write.object);
  }
  const path = pathOf(named(first, catalog.find(first)!, number).target);
  if (live?.metadata.finalizers) {
    await cluster.request('PATCH', path, { metadata: { finalizers: null } }, 'application/merge-patch+json');
  }
  if (live) await cluster.request('DELETE', path);
}

/** Whether one of the server's controllers may have written between our reading an object and our writing it. */
async function raced(cluster: Cluster, target: any, live: any, answer: Answer): Promise<boolean> {
  if (!live) return false;
  const after = answer.status === 'stored' ? answer.object : await read(cluster, target);
  const statusOf = (object: any): string => JSON.stringify(object.status);
  return statusOf(after) !== statusOf(live);
}
