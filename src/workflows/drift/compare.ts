// One live object against its manifest: the fields that have drifted, and what the next apply does to each.
import { type Run, runFlow } from '../../appliers/flow.ts';
import type { ManagerTable } from '../../appliers/managers/table.ts';
import { localEngine } from '../../cluster/engine.ts';
import { MASKED } from '../../cluster/saved/snapshot.ts';
import { asServed } from '../../model/apiserver/decode/versions.ts';
import { withoutBookkeeping } from '../../model/apiserver/normalize.ts';
import { withValuesAt } from '../../model/fields/edit.ts';
import { type FieldSet, has, isNone, setOf, subset } from '../../model/fields/field-set.ts';
import { keysOf, pathOf } from '../../model/fields/fields-v1.ts';
import { lastApplied } from '../../model/fields/last-applied.ts';
import { formatPath, indexOfItem, startsWith, valueAt } from '../../model/fields/path.ts';
import { formatJson } from '../../model/object/json-text.ts';
import { identityOf } from '../../model/object/identity.ts';
import { type Json, type JsonMap, equal, isList, omit } from '../../model/object/value.ts';
import { piecesOf } from '../ownership/subject/places.ts';
import { subjectOf } from '../ownership/subject/subject.ts';
import type { Filter } from '../plan/filter.ts';
import type { Planned } from '../plan/planned.ts';
import { type Outcome as RuleOutcome, applyRules } from '../rules/apply.ts';
import type { PlannedApp } from './app.ts';
import { type Difference, type Sides, differencesOf, holdsNothing, unlessIgnored } from './differences.ts';
import { type Drifted, type Evidence, type Verdict, isNoise, judge } from './expected.ts';
import type { NextApply } from './result.ts';
import type { Surroundings } from './surroundings.ts';
import { holdsStandIn, isRandom } from './unknown-values.ts';

export interface CompareContext {
  readonly app: PlannedApp;
  readonly surroundings: Surroundings;
  readonly managers: ManagerTable;
  readonly filter: Filter;
}

/** An object that exists. */
export interface Existing {
  readonly planned: Planned;
  /** With stand-ins for the values that a snapshot masks. */
  readonly live: JsonMap;
  /** As the snapshot has it, if that masks any value. */
  readonly masked?: JsonMap;
  /** What the server would store on creating the manifest. */
  readonly wanted: JsonMap;
}

export interface Comparison {
  /** In the API version of its manifest. */
  readonly live: JsonMap;
  readonly fields: readonly (Drifted & NextApply)[];
  readonly unowned: readonly Difference[];
  readonly hidden: number;
  readonly run?: Run;
  readonly isStandIn: Evidence['isStandIn'];
  /** What has drifted in another version of the live object. */
  readonly driftIn: (live: JsonMap) => readonly Difference[];
  readonly ruleOutcomes: readonly RuleOutcome[];
}

/** The wanted value of a field that is encrypted in its manifest. */
const ENCRYPTED = '(encrypted)';

const valuesOf = (object: JsonMap): JsonMap => withoutBookkeeping(omit(object, 'status'));

export async function compareObject(existing: Existing, context: CompareContext): Promise<Comparison> {
  const { planned, masked } = existing;
  const { app, surroundings, managers, filter } = context;
  const { attempt } = planned;
  const { catalog, prepared } = attempt;
  const manifest = prepared?.stated ?? attempt.manifest.object;
  const identity = identityOf(manifest);
  const resource = catalog.findOrGuess(identity, existing.live);
  const { type, replicasPath } = resource;
  const live =
    existing.live['apiVersion'] === identity.apiVersion ? existing.live : asServed(existing.live, resource, catalog);
  const encrypted = prepared?.encrypted?.length
    ? piecesOf(existing.wanted, type)
        .map(({ keys }) => pathOf(keys))
        .filter((path) => prepared.encrypted?.includes(formatPath(path)))
    : [];
  const placeholders = encrypted.map((path) => ({ path, value: ENCRYPTED }));
  const wanted = valuesOf(withValuesAt(existing.wanted, placeholders) as JsonMap);
  const isMasked = ({ path, wanted: value }: Difference): boolean =>
    !!masked && value !== undefined && formatJson(valueAt(masked, path) ?? null).includes(MASKED);
  const differencesIn = (object: JsonMap): Difference[] =>
    differencesOf({ live: valuesOf(object), wanted }, type).filter((one) => !isNoise(one, wanted) && !isMasked(one));

  const ruleOutcomes: RuleOutcome[] = [];
  const ignored = app.client.ignored?.(live);
  const shown = (object: JsonMap): JsonMap => {
    const outcome = applyRules(filter.rules, { ...attempt.manifest, object });
    ruleOutcomes.push(outcome);
    const patched = outcome.output?.object ?? object;
    return ignored ? ignored.strip(patched) : patched;
  };
  const hidesAny = !!ignored || filter.rules.length > 0 || filter.ignore.length > 0;
  const sidesShown = (object: JsonMap): Sides => ({ live: shown(valuesOf(object)), wanted: shown(wanted) });
  const visible = (drifted: readonly Drifted[], object: JsonMap): readonly Drifted[] => {
    if (!hidesAny || !(drifted.length || filter.rules.length)) return drifted;
    const sides = sidesShown(object);
    return drifted.flatMap((one) => unlessIgnored(one, sides, filter.ignore) ?? []);
  };

  const differences = differencesIn(live);
  const isEncrypted = ({ path }: Difference): boolean => encrypted.some((one) => startsWith(one, path));
  const isStandIn = (one: Difference): boolean =>
    isEncrypted(one) ||
    isRandom(attempt.manifest, existing.wanted, one.path) ||
    (one.wanted !== undefined && holdsStandIn(attempt.manifest, one.wanted, one.path));
  const isScaled = differences.some(({ path }) => equal(path, replicasPath));
  let evidence: Evidence = {
    manifest,
    recorded: differences.length ? (attempt.previous ?? lastApplied(live)) : undefined,
    appliers: attempt.controllerManagers ?? [attempt.manager],
    ignoredManagers: ignored?.managers ?? [],
    managers,
    replicasPath,
    autoscaler: isScaled ? await surroundings.autoscalerOf(identity) : undefined,
    isStandIn,
  };
  const verdictOn = (object: JsonMap, found: readonly Difference[]): Verdict =>
    found.length ? judge(found, subjectOf(object, { catalog, managers }), evidence) : { drifted: [], unowned: [] };
  let verdict = verdictOn(live, differences);
  if (verdict.drifted.length) {
    evidence = { ...evidence, admission: await surroundings.admissionOf(manifest, live) };
    verdict = verdictOn(live, differences);
  }
  const drifted = visible(verdict.drifted, live);
  const common = {
    live,
    unowned: verdict.unowned,
    hidden: verdict.drifted.length - drifted.length,
    isStandIn,
    ruleOutcomes,
  };
  if (!drifted.length) return { ...common, fields: [], driftIn: () => [] };

  const run = await nextRun(existing, !!evidence.admission?.mayDoMore, surroundings);
  const isAdmissions = await admissionTest(drifted, run, existing, app);
  const isReached = app.reaches(planned) && (planned.object.action !== 'invalid' || run?.engine === 'server');
  const conflicts = setOf(
    run?.outcome.status === 'conflict' ? run.outcome.conflicts.map(({ path }) => keysOf(path)) : [],
  );
  const byAdmission = drifted.filter(isAdmissions).map(({ path }) => path);
  return {
    ...common,
    run,
    fields: drifted
      .filter((one) => !isAdmissions(one))
      .map((one) => ({ ...one, ...nextApplyOf(one, run, conflicts, isReached, isEncrypted(one)) })),
    driftIn: (object) =>
      visible(verdictOn(object, differencesIn(object)).drifted, object).filter(
        ({ path }) => !byAdmission.some((one) => equal(one, path)),
      ),
  };
}

/** The next apply of an object; undefined if its applier sends no request. Only a server knows what a webhook does. */
async function nextRun(
  { planned, live }: Existing,
  mayBeMutated: boolean,
  surroundings: Surroundings,
): Promise<Run | undefined> {
  const { attempt, run } = planned;
  if (attempt.prepared?.skipped || attempt.prepared?.refusal) return undefined;
  const { object } = attempt.manifest;
  const asked = mayBeMutated && run?.engine !== 'server' ? await surroundings.dryApply(object, live) : undefined;
  return asked ?? (run && attempt.live === live ? run : surroundings.modelApply(object, live));
}

/** A test for the fields that the next apply would revert, if admission did not change them again. */
async function admissionTest(
  drifted: readonly Difference[],
  run: Run | undefined,
  { planned, live }: Existing,
  { client }: PlannedApp,
): Promise<(difference: Difference) => boolean> {
  const kept = drifted.filter((one) => run?.outcome.status === 'stored' && !isReverted(one, run.outcome.object));
  if (!kept.length) return () => false;
  const { manifest, catalog } = planned.attempt;
  const bare = await runFlow(client.apply(manifest.object, live, catalog), live, localEngine(catalog));
  const result = 'outcome' in bare && bare.outcome.status === 'stored' ? bare.outcome.object : undefined;
  const candidates = new Set(kept);
  return (difference) => !!result && candidates.has(difference) && isReverted(difference, result);
}

function nextApplyOf(
  difference: Difference,
  run: Run | undefined,
  conflicts: FieldSet,
  isReached: boolean,
  isEncrypted: boolean,
): NextApply {
  if (!run) return { nextApply: 'keeps' };
  const { outcome } = run;
  const keys = keysOf(difference.path);
  const overlaps = !isNone(subset(conflicts, keys)) || keys.some((_, depth) => has(conflicts, keys.slice(0, depth)));
  if (overlaps && !difference.reordered) return { nextApply: 'conflicts' };
  const result = outcome.status === 'stored' ? outcome.object : outcome.attempted;
  // The rehearsal sends the live value in place of an encrypted one, where Flux sends the real one.
  if (!result || !(isEncrypted || isReverted(difference, result))) return { nextApply: 'keeps' };
  return outcome.status === 'stored' && isReached ? { nextApply: 'reverts' } : { nextApply: 'keeps', blocked: true };
}

function isReverted({ path, live, wanted, reordered }: Difference, result: JsonMap): boolean {
  const value: Json | undefined = valueAt(result, path) ?? undefined;
  if (reordered) {
    const places = (wanted as JsonMap[]).map((step) => (isList(value) ? indexOfItem(value, step) : -1));
    return places.filter((place) => place >= 0).every((place, index, all) => place >= (all[index - 1] ?? 0));
  }
  if (equal(value, live)) return false;
  return wanted !== undefined || value === undefined || holdsNothing(value);
}
