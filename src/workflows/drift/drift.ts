// Compares planned apps with their live objects.
import { hookOf } from '../../appliers/argocd/hooks.ts';
import { exclusionOf, skipOf } from '../../appliers/flux/switches.ts';
import { LIVE } from '../../appliers/gitops/settings.ts';
import type { ManagerTable } from '../../appliers/managers/table.ts';
import { MASKED_SECRET } from '../../cluster/live-state.ts';
import { MASKED } from '../../cluster/saved/snapshot.ts';
import type { ClusterState } from '../../cluster/state.ts';
import { ALLOWED_GAP, markAllowed } from '../../cluster/unreadable.ts';
import { normalize, normalizeValid } from '../../model/apiserver/normalize.ts';
import { type Notice, distinct } from '../../model/errors/errors.ts';
import { entriesOf } from '../../model/fields/entries.ts';
import { has } from '../../model/fields/field-set.ts';
import { keysOf } from '../../model/fields/fields-v1.ts';
import { formatPath, valueAt } from '../../model/fields/path.ts';
import { countBy } from '../../model/object/group-by.ts';
import { identityOf, objectKey } from '../../model/object/identity.ts';
import { formatJson } from '../../model/object/json-text.ts';
import { VALUE_KEYS, toManifest } from '../../model/object/sensitive.ts';
import { type JsonMap, at, isEmpty, mapAt, omit } from '../../model/object/value.ts';
import { deletedContents } from '../plan/explain/warnings.ts';
import { type Filter, NO_FILTER } from '../plan/filter.ts';
import type { Planned } from '../plan/planned.ts';
import { type DriftReport, redactDrift } from '../redact/drift.ts';
import type { Redacted } from '../redact/redacted.ts';
import { type Outcome as RuleOutcome, applyRules } from '../rules/apply.ts';
import { findStale } from '../rules/stale.ts';
import type { PlannedApp } from './app.ts';
import { deleteCommand } from './commands.ts';
import { type CompareContext, type Comparison, type Existing, compareObject } from './compare.ts';
import { type Extra, findExtra } from './extra.ts';
import { type RemedyOptions, creationOf, revertOf } from './remedy.ts';
import { type DriftedField, type DriftedObject, STATUSES } from './result.ts';
import { surroundingsOf } from './surroundings.ts';

export interface DriftInput extends RemedyOptions {
  readonly apps: readonly PlannedApp[];
  readonly clusterState: ClusterState;
  readonly managers: ManagerTable;
  readonly filter?: Filter;
  /** False looks for no extra objects. */
  readonly extra?: boolean;
  /** The storage keys of the objects of apps that are not compared. None of those is extra. */
  readonly others?: readonly string[];
  readonly caveats?: readonly Notice[];
}

/** What came of one object. */
interface Checked {
  /** Absent for one that is in step, or is left out. */
  readonly object?: DriftedObject;
  /** `hidden` by a rule or a controller's setting; `transient` if it is not meant to last, as a hook. */
  readonly leftOut?: 'hidden' | 'transient';
  readonly hiddenFields?: number;
  /** The objects whose credentials a server's message about it may quote. */
  readonly values?: readonly JsonMap[];
  readonly ruleOutcomes?: readonly RuleOutcome[];
}

type Context = CompareContext & Omit<DriftInput, 'filter'>;

const NOT_SAVED: Notice = {
  code: 'NOT_SAVED',
  message: 'it is not among the saved objects, which does not show that the cluster lacks it; use a snapshot',
};
const VALUES_MASKED: Notice = {
  code: 'MASKED_VALUES',
  message: 'the snapshot masks its values; take it with --show-secrets, or accept that with --allow-unreadable',
};
/** The plan's caveats about pruning. The search for extra objects has its own. */
const ABOUT_PRUNING: readonly string[] = ['PRUNING_PARTIAL', 'KIND_UNREADABLE', 'UNREADABLE_ALLOWED'];

export async function drift(input: DriftInput): Promise<Redacted<DriftReport>> {
  const { apps, clusterState, managers, filter = NO_FILTER } = input;
  const keys = apps.flatMap(({ planned }) => planned.map(({ attempt }) => objectKey(attempt.manifest.object)));
  const known = new Set([...(input.others ?? []), ...keys]);
  const [search, checked] = await Promise.all([
    input.extra === false ? undefined : findExtra(apps, known, clusterState, managers),
    checkApps(input, filter),
  ]);
  for (const one of search?.extra ?? []) checked.push(checkExtra(one, filter, input));

  const objects = checked.flatMap(({ object }) => object ?? []);
  const planCaveats = apps.flatMap((app) => app.caveats).filter(({ code }) => !ABOUT_PRUNING.includes(code));
  const report = {
    formatVersion: 1 as const,
    kubeVersion: (apps[0]?.planned[0]?.attempt.catalog ?? (await clusterState.schemasFor([])).catalog).kubeVersion,
    ...(clusterState.snapshot && { snapshot: clusterState.snapshot }),
    appliers: [...new Set(apps.map(({ applier }) => applier))],
    summary: {
      ...countBy(STATUSES, objects, ({ status }) => status),
      inStep: checked.filter(({ object, leftOut }) => !object && !leftOut).length,
      fields: objects.reduce((sum, { fields }) => sum + fields.length, 0),
      hiddenObjects: checked.filter(({ leftOut }) => leftOut === 'hidden').length,
      hiddenFields: checked.reduce((sum, { hiddenFields = 0 }) => sum + hiddenFields, 0),
    },
    caveats: distinct([
      ...(clusterState.caveats ?? []),
      ...(input.caveats ?? []),
      ...planCaveats,
      ...encryptedCaveats(apps),
      ...(search?.caveats ?? []),
    ]),
    objects,
  };
  const stale = findStale(
    filter.rules,
    checked.flatMap(({ ruleOutcomes = [] }) => ruleOutcomes),
  );
  const values = new Map(checked.map((one) => [one.object, one.values ?? []]));
  return redactDrift(report, stale, (object) => values.get(object) ?? [], input);
}

async function checkApps(input: DriftInput, filter: Filter): Promise<Checked[]> {
  const checked: Checked[] = [];
  for (const app of input.apps) {
    // Of two manifests for one object, the later one has the last word.
    const last = new Map(app.planned.map((one) => [objectKey(one.attempt.manifest.object), one]));
    const catalog = app.planned[0]?.attempt.catalog;
    if (!catalog) continue;
    const manifests = app.planned.map(({ attempt }) => attempt.manifest.object);
    const surroundings = surroundingsOf(input.clusterState, app.client, catalog, manifests);
    const context = { ...input, app, filter, surroundings };
    for (const planned of last.values()) checked.push(await check(planned, context));
  }
  return checked;
}

function encryptedCaveats(apps: readonly PlannedApp[]): Notice[] {
  const isEncrypted = ({ attempt }: Planned): boolean =>
    !!attempt.prepared?.encrypted?.length || !!at(attempt.manifest.object, 'sops', 'mac');
  if (!apps.some(({ planned }) => planned.some(isEncrypted))) return [];
  const message =
    'values that SOPS encrypts are not compared; one counts as drift only if another manager has written it';
  return [{ code: 'SOPS_ENCRYPTED', message }];
}

async function check(planned: Planned, context: Context): Promise<Checked> {
  const { manifest } = planned.attempt;
  const onManifest = applyRules(context.filter.rules, manifest);
  const checked: Checked = onManifest.output ? await checkShown(planned, context) : { leftOut: 'hidden' };
  return { ...checked, ruleOutcomes: [onManifest, ...(checked.ruleOutcomes ?? [])] };
}

async function checkShown(planned: Planned, context: Context): Promise<Checked> {
  const { app, clusterState } = context;
  const { attempt, object: entry } = planned;
  const { manifest, prepared, catalog } = attempt;
  const identity = identityOf(manifest.object);
  const base = (status: DriftedObject['status'], errors = entry.errors): DriftedObject => ({
    ...identity,
    status,
    source: manifest.source,
    app: app.name,
    fields: [],
    revert: [],
    errors,
    caveats: [],
    sensitive: entry.sensitive,
  });
  const unknown = (errors: readonly Notice[]): Checked => {
    const { caveats } = markAllowed({ ...identity, action: 'unknown', errors, caveats: [] }, clusterState.live);
    return { object: { ...base('unknown', errors), caveats }, values: [manifest.object] };
  };

  const isHook = app.client.controller?.name === 'argocd' && !!hookOf(manifest.object);
  if (isHook || (!identity.name && at(manifest.object, 'metadata', 'generateName'))) return { leftOut: 'transient' };
  // An annotation that only the live object has is itself a hand edit, which holds Flux off.
  const isPausedByHand = !!exclusionOf(attempt.live) && !skipOf(manifest.object, {});
  if ((prepared?.skipped && !isPausedByHand) || (!prepared && entry.action === 'unchanged'))
    return { leftOut: 'hidden' };
  const lacksCrd = entry.errors.some(({ code }) => code === 'CRD_NOT_INSTALLED');
  if (!prepared && !lacksCrd) return unknown(entry.errors);

  // The plan has stand-ins for masked values, and has seen an earlier copy of the object written.
  const [isMasked, isCopy] = [MASKED_SECRET.code, 'DUPLICATE_OBJECT'].map((code) =>
    entry.caveats.some((one) => one.code === code),
  );
  const [found] = isMasked || isCopy ? await clusterState.live.read([identity]) : [];
  const stored = found?.status === 'found' ? found.object : undefined;
  const live = isCopy && !isMasked ? stored : attempt.live;
  if (!live) {
    if (at(manifest.object, 'spec', 'ttlSecondsAfterFinished') !== undefined) return { leftOut: 'transient' };
    const ignored = app.client.ignored?.(manifest.object);
    if (ignored && isEmpty(ignored.strip(manifest.object))) return { leftOut: 'hidden' };
    if (clusterState.origin === 'objects') return unknown([NOT_SAVED]);
    const isCreated = !!entry.result && app.reaches(planned);
    const next = isCreated
      ? { nextApply: 'reverts' as const }
      : { nextApply: 'keeps' as const, blocked: true as const };
    return { object: { ...base('missing'), ...next, ...creationOf(planned, context) }, values: [manifest.object] };
  }

  // The plan has already validated a manifest that it could store.
  const wanted = (entry.result ? normalizeValid : normalize)(prepared?.stated ?? manifest.object, catalog);
  if (wanted.errors.length && !entry.result) return unknown(wanted.errors);
  const existing = { planned, live, masked: isMasked ? stored : undefined, wanted: wanted.object };
  const comparison = await compareObject(existing, context);
  const { fields, hidden: hiddenFields, ruleOutcomes, run } = comparison;
  const unseen = isMasked ? unknown([VALUES_MASKED]).object : undefined;
  const aboutMasks = unseen && stored ? [...maskedEdits(stored, fields, attempt), ...unseen.caveats] : [];
  if (!fields.length) return { object: unseen && { ...unseen, caveats: aboutMasks }, hiddenFields, ruleOutcomes };

  const remedy = await revertOf(comparison, existing, context.surroundings, context);
  const outcome = run?.engine === 'server' ? run.outcome : undefined;
  const errors = outcome
    ? outcome.status === 'invalid'
      ? outcome.errors
      : []
    : entry.action === 'invalid'
      ? entry.errors
      : [];
  const doubts = entry.caveats.filter(
    ({ code }) =>
      !['NOT_REACHED', MASKED_SECRET.code, ALLOWED_GAP].includes(code) && !(outcome && code.endsWith('_WEBHOOK')),
  );
  const object = {
    ...base('drifted', errors),
    ...remedy,
    fields: fields.map((field) => fieldOf(field, existing, !context.showSecrets && comparison.isStandIn(field))),
    caveats: [...remedy.caveats, ...(unseen ? [VALUES_MASKED] : []), ...aboutMasks, ...doubts],
  };
  return { object, hiddenFields, ruleOutcomes, values: [manifest.object, live] };
}

/** A snapshot hides a value, but not who wrote it last. That may have been to put it back, so it is no proof of drift. */
function maskedEdits(masked: JsonMap, drifted: Comparison['fields'], attempt: Planned['attempt']): Notice[] {
  const appliers = attempt.controllerManagers ?? [attempt.manager];
  const entries = entriesOf(masked) ?? [];
  return Object.keys(mapAt(masked, 'data')).flatMap((key): Notice[] => {
    const field = formatPath(['data', key]);
    const isStated = VALUE_KEYS.some((place) => at(attempt.manifest.object, place, key) !== undefined);
    const writer = entries.find(
      ({ manager, fields }) => !appliers.includes(manager) && has(fields, keysOf(['data', key])),
    );
    if (!writer || !isStated || drifted.some((one) => formatPath(one.path) === field)) return [];
    const message = `was written by ${writer.manager}${writer.time ? ` at ${writer.time}` : ''}, and may have drifted`;
    return [{ code: MASKED_SECRET.code, field, message }];
  });
}

/** `mayBeSecret`: where the wanted value is encrypted or random, the live one may hold the real password. */
function fieldOf(field: Comparison['fields'][number], { masked }: Existing, mayBeSecret: boolean): DriftedField {
  const { path, wanted, reordered, author, nextApply, blocked } = field;
  const saved = valueAt(masked, path);
  const known = saved !== undefined && !reordered && formatJson(saved).includes(MASKED) ? saved : field.live;
  const live = mayBeSecret && known !== undefined && !reordered ? MASKED : known;
  const { manager, time } = author ?? {};
  return { field: formatPath(path), path, live, wanted, reordered, manager, time, nextApply, blocked };
}

function checkExtra(
  { live, app, maker, isDeleted }: Extra,
  { rules }: Filter,
  { clusterFlags = [] }: RemedyOptions,
): Checked {
  const onLive = applyRules(rules, toManifest(live, LIVE));
  if (!onLive.output) return { leftOut: 'hidden', ruleOutcomes: [onLive] };
  const content = omit(live, 'apiVersion', 'kind', 'metadata', 'status');
  const object: DriftedObject = {
    ...identityOf(live),
    status: 'extra',
    app: app?.name,
    reason: app ? 'marked' : 'by-hand',
    manager: maker?.manager,
    time: maker?.time,
    content: isEmpty(content) ? undefined : content,
    nextApply: isDeleted ? 'reverts' : 'keeps',
    fields: [],
    revert: [],
    command: deleteCommand(live, clusterFlags),
    errors: [],
    caveats: deletedContents(live),
    sensitive: onLive.input.sensitive,
  };
  return { object, ruleOutcomes: [onLive] };
}
