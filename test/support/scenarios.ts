// Scenarios are data, in test/model/apiserver/fixtures/. `npm run test:cluster` plays them to a real server and compares its
// answers with test/model/apiserver/recordings/ (`-- -u` records them again); `npm test` holds the model against those.
import { readFileSync } from 'node:fs';
import { load } from 'js-yaml';
import type { Write } from '../../src/model/apiserver/requests.ts';
import type { Bundle } from '../../src/model/schema/bundle.ts';
import { createCatalog } from '../../src/model/schema/catalog.ts';
import { CRDS, SEEDS, named } from '../agreement/fuzz/fixtures.ts';
import patches from 'fast-json-patch';

export const TOPICS = ['ownership', 'custom', 'kinds', 'checks'];

export interface Step {
  /** One of these names the manager. An apply or a create starts from the seed, and an update from the live object. */
  readonly apply?: string;
  readonly create?: string;
  readonly update?: string;
  readonly patch?: string;
  /** In place of a write: values to set in the CRD, by dotted path. */
  readonly crd?: Record<string, unknown>;
  /** Edits: maps to lay over the object, values to set by dotted path, and dotted paths to take out. */
  readonly with?: object;
  readonly set?: Record<string, unknown>;
  readonly without?: readonly string[];
  /** A merge patch, or all that an apply sends. */
  readonly only?: any;
  readonly via?: 'status' | 'scale';
  readonly as?: string;
  readonly force?: boolean;
  /** For a write to a CRD: whether it waits until the server has established that. */
  readonly onceEstablished?: boolean;
  /** `conflict`, `invalid`, or the code of a refusal. By default the write is stored. */
  readonly ends?: string;
  /** What the stored object has and lacks, by dotted path, and the managers of its entries. */
  readonly shows?: Record<string, unknown>;
  readonly lacks?: readonly string[];
  readonly owners?: readonly string[];
  /** The codes of the model's caveats. */
  readonly caveats?: readonly string[];
}

export interface Scenario {
  readonly name: string;
  readonly seed: any;
  readonly crds: readonly any[];
  readonly steps: readonly Step[];
  /** The feature gates without which the model would not answer as the server did. */
  readonly gates: readonly string[];
  /** What the object's name is made from. */
  readonly number: number;
}

export const recordingOf = (topic: string) => new URL(`../model/apiserver/recordings/${topic}.jsonl`, import.meta.url);

/**
 * A scenario starts from a seed of the fuzzer's: `of: Service 2` is its second Service. In place of steps it may list
 * merge patches that are refused as changes to `fixed` fields, or values that are `refused` and `accepted`.
 */
export function scenariosOf(topic: string): Scenario[] {
  const written = load(
    readFileSync(new URL(`../model/apiserver/fixtures/${topic}.yaml`, import.meta.url), 'utf8'),
  ) as any[];
  return written.map(({ name, of, gates = [], steps, first, fixed, refused, accepted }) => {
    const [kind, place = 1] = of.split(' ');
    const number = Array.from<string>(name).reduce((hash, letter) => (hash * 31 + letter.charCodeAt(0)) % 1e7, 0);
    steps ??= fixed
      ? [
          { apply: 'ci', with: first },
          ...fixed.map((only: object) => ({ patch: 'edit', only, ends: 'IMMUTABLE_FIELD' })),
        ]
      : [...refused.map((set: object) => ({ apply: 'ci', set, ends: 'invalid' })), { apply: 'ci', set: accepted }];
    // A scenario may change its CRD, so each has a group of its own.
    const regroup = (value: unknown) =>
      JSON.parse(JSON.stringify(value).replace(/example\.test(?=\/v|")/g, `n${number}.$&`));
    const seed = SEEDS.filter((one) => one.kind === kind)[place - 1];
    const crds = CRDS.filter((crd) => crd.spec.names.kind === kind);
    return { name, number, gates, ...(crds.length ? regroup({ seed, crds, steps }) : { seed, crds, steps }) };
  });
}

export const valueAt = (object: any, dotted: string) => dotted.split('.').reduce((value, key) => value?.[key], object);

export function edited(original: any, { with: overlay = {}, set = {}, without = [] }: Step) {
  const lay = (under: any, over: any): any =>
    over?.constructor === Object
      ? { ...under, ...Object.fromEntries(Object.keys(over).map((key) => [key, lay(under?.[key], over[key])])) }
      : over;
  const object = structuredClone(lay(original, overlay));
  for (const [dotted, value] of [...Object.entries(set), ...without.map((one) => [one, undefined] as const)]) {
    const keys = dotted.split('.');
    const parent = keys.slice(0, -1).reduce((map, key) => (map[key] ??= {}), object);
    if (value === undefined) delete parent[keys.at(-1)!];
    else parent[keys.at(-1)!] = value;
  }
  return object;
}

/** The request that a step stands for, and the object that it goes to. */
export function requestOf(step: Step, { seed, crds, number }: Scenario, live: any, bundle: Bundle) {
  const versioned = { ...seed, apiVersion: step.as ?? seed.apiVersion };
  const { object: start, target: usual } = named(versioned, createCatalog(bundle, crds).find(seed)!, number);
  const { apiVersion, kind } = step.via === 'scale' ? { apiVersion: 'autoscaling/v1', kind: 'Scale' } : start;
  const object = step.only
    ? edited({ apiVersion, kind, metadata: start.metadata }, { with: step.only })
    : edited(step.update ? live : start, step);
  const [manager, subresource] = [(step.apply ?? step.create ?? step.update ?? step.patch)!, step.via];
  const target = { ...usual, name: object.metadata.name, kind: step.via ? usual.kind : object.kind };
  const write: Write = step.patch
    ? { verb: 'patch', type: 'merge', manager, subresource, target, patch: step.only }
    : step.apply
      ? { verb: 'apply', manager, subresource, object, force: step.force }
      : { verb: step.create ? 'create' : 'update', manager, subresource, object };
  return { write, target, start };
}

/** One line of a recording: for each write a refusal, the conflicts, or a JSON patch from the last stored object. */
export type Recorded = 'invalid' | { conflicts: string[] } | patches.Operation[];

export const patched = (object: unknown, patch: patches.Operation[]) =>
  patches.applyPatch(object, patch, true, false).newDocument;
export const patchBetween = (before: object, after: object) => patches.compare(before, after);
