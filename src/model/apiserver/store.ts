import type { Notice } from '../errors/errors.ts';
import { DELETION, SERVER_SET } from '../object/metadata.ts';
import { type JsonMap, at, mapAt, omit, withAt } from '../object/value.ts';
import { type Decisions, runAdmission } from './admission/chain.ts';
import { checkExpressions } from './admission/policy/environment.ts';
import { uncertainNameCaveats, unmodelledFields } from './caveats.ts';
import { type Context, noticeOf, refuse } from './context.ts';
import { decode } from './decode/codec.ts';
import type { Decoded } from './decode/round-trip.ts';
import { convert, internalVersion, throughStorage } from './decode/versions.ts';
import { dropGated } from './kinds/gated-fields.ts';
import { withGeneration, withVersion } from './kinds/generation.ts';
import { rulesFor } from './kinds/index.ts';
import { withUniqueOwners } from './kinds/owner-references.ts';
import type { Paths } from './kinds/rules.ts';
import { type Outcome, untouched } from './requests.ts';
import { checkDeviceSelectors } from './validation/device-selectors.ts';
import { immutableChanges } from './validation/immutable.ts';
import { checkLifecycle } from './validation/lifecycle.ts';
import { checkValues } from './validation/values.ts';
import { objectWarnings } from './warnings/index.ts';

const KEPT: Paths = [...SERVER_SET, ...DELETION].map((key) => ['metadata', key]);

/**
 * The last stages of every write: mutating admission, the kind's own rules, validation, and validating admission.
 * `object` is decoded and has its new entries; `sent` is the same object before it was decoded.
 */
export function store(object: JsonMap, sent: JsonMap, context: Context): Outcome {
  const mutated = runAdmission('mutate', object, context);
  if (mutated.errors.length) return withDecisions(untouched(object), mutated);
  return afterValidation(
    withDecisions(prepareAndValidate(mutated.object, sent, context), mutated),
    mutated.object,
    context,
  );
}

/** The outcome of a write that leaves a valid object as it is. Undefined if mutating admission changes or refuses it. */
export function storeUnchanged(object: JsonMap, context: Context): Outcome | undefined {
  const mutated = runAdmission('mutate', object, context);
  if (mutated.object !== object || mutated.errors.length) return undefined;
  return afterValidation(withDecisions(untouched(object), mutated), object, context);
}

/** A valid object gets its warnings, and then meets validating admission. */
function afterValidation(outcome: Outcome, unprepared: JsonMap, context: Context): Outcome {
  if (outcome.status !== 'stored') return outcome;
  const warned = context.skipsWarnings
    ? outcome
    : withWarnings(outcome, objectWarnings(outcome.object, unprepared, context));
  return withDecisions(warned, runAdmission('validate', outcome.object, context));
}

export function withWarnings(outcome: Outcome, warnings: readonly Notice[]): Outcome {
  return warnings.length ? { ...outcome, warnings: [...warnings, ...(outcome.warnings ?? [])] } : outcome;
}

function withDecisions(outcome: Outcome, decisions: Decisions): Outcome {
  const { errors, alsoStored, mutationMayHelp } = decisions;
  if (!errors.length && !alsoStored.length && !decisions.warnings.length && !decisions.caveats.length) return outcome;
  const warnings = [...(outcome.warnings ?? []), ...decisions.warnings];
  const caveats = [...outcome.caveats, ...decisions.caveats];
  if (outcome.status !== 'stored') return { ...outcome, warnings, caveats };
  if (errors.length)
    return { status: 'invalid', errors, attempted: outcome.object, warnings, caveats, mutationMayHelp };
  return { ...outcome, warnings, caveats, alsoStored: [...(outcome.alsoStored ?? []), ...alsoStored] };
}

/** The kind's own rules and validation, which the server runs on its internal version of the object. */
function prepareAndValidate(object: JsonMap, sent: JsonMap, context: Context): Outcome {
  const internal = internalVersion(context);
  if (internal === context.resource) return prepareInternal(object, sent, context);
  const live = context.live && convert(context.live, internal);
  const outcome = prepareInternal(convert(object, internal), sent, { ...context, resource: internal, live });
  if (outcome.status === 'stored') return { ...outcome, object: convert(outcome.object, context.resource) };
  return { ...outcome, attempted: outcome.attempted && convert(outcome.attempted, context.resource) };
}

function prepareInternal(object: JsonMap, sent: JsonMap, context: Context): Outcome {
  const { resource, live, subresource } = context;
  const rules = rulesFor(resource);
  const whole = withUniqueOwners(live ? withLiveParts(object, live, context) : object);
  const { prepared, read, gateCaveats } = prepare(whole, sent, context);
  const { object: decoded, problems, unknown } = read;
  const values =
    problems.length || context.skipsValueChecks
      ? undefined
      : checkValues(resource.origin === 'built-in' ? decoded : prepared, context);
  const updates = live && subresource !== 'status';
  const uncompiled =
    context.skipsExpressions || subresource
      ? []
      : [...checkExpressions(decoded, live, resource.minor), ...checkDeviceSelectors(decoded, live, resource.minor)];
  const errors = [
    // A later Kubernetes version may compile an expression that this one cannot.
    ...(context.catalog.newer ? [] : uncompiled),
    ...problems,
    ...checkLifecycle(object, context),
    ...(live ? immutableChanges(decoded, withLiveParts(sent, live, context), live, resource) : []),
    ...(updates ? (rules.checkUpdate?.(decoded, live) ?? []) : []),
    ...(values?.problems ?? []),
    ...(values && !subresource && rules.checkSent ? rules.checkSent(sent) : []),
  ];
  const stored = throughStorage(decoded, context);
  // A custom resource's generation also rises for a change to a field that is pruned before storage.
  const counted = (): JsonMap => rules.counted?.(whole, sent) ?? (resource.origin === 'built-in' ? stored : prepared);
  const result = live ? withVersion(withGeneration(stored, counted(), sent, context), live) : stored;
  const assumed = [
    ...(context.catalog.newer
      ? uncompiled.map((one) => noticeOf({ ...one, message: `in Kubernetes 1.${resource.minor}, ${one.message}` }))
      : []),
    ...gateCaveats,
    ...(values?.caveats ?? []),
    ...(updates ? (rules.assumptions?.(decoded, live) ?? []) : []),
  ];
  const warned = values?.warnings.length ? { warnings: values.warnings } : undefined;
  if (errors.length) return { ...refuse(errors, result), caveats: assumed, ...warned };
  const caveats = [
    ...assumed,
    ...uncertainNameCaveats(result, context),
    ...unmodelledFields(result, context),
    ...(rules.caveats?.(result, live) ?? []),
  ];
  return { status: 'stored', object: result, dropped: unknown, caveats, ...warned };
}

interface Prepared {
  readonly prepared: JsonMap;
  /** The same as it is read back from storage. */
  readonly read: Decoded;
  readonly gateCaveats: readonly Notice[];
}

/** The server first drops the gated fields. Few objects have any, so they are looked for only if decoding meets one. */
function prepare(object: JsonMap, sent: JsonMap, context: Context): Prepared {
  const all = withKindRules(object, sent, context, []);
  if (!all.read.mayHaveGated) return all;
  const enabled = dropGated(object, context);
  return enabled.object === object
    ? { ...all, gateCaveats: enabled.caveats }
    : withKindRules(enabled.object, sent, context, enabled.caveats);
}

function withKindRules(object: JsonMap, sent: JsonMap, context: Context, gateCaveats: readonly Notice[]): Prepared {
  const { resource, live, subresource } = context;
  const { update, updateStatus } = rulesFor(resource);
  const prepared = live
    ? ((subresource === 'status' ? updateStatus : update)?.(object, live, resource.type, sent) ?? object)
    : prepareCreate(object, sent, context);
  return { prepared, read: decode(prepared, resource, 'storage'), gateCaveats };
}

function prepareCreate(object: JsonMap, sent: JsonMap, { resource }: Context): JsonMap {
  const { create, countsGenerations, createsStatus } = rulesFor(resource);
  const metadata = omit(mapAt(object, 'metadata'), 'uid', 'resourceVersion', 'creationTimestamp', 'selfLink');
  const fresh = withAt(object, ['metadata'], countsGenerations === true ? { ...metadata, generation: 1 } : metadata);
  const bare = resource.hasStatus && !createsStatus ? omit(fresh, 'status') : fresh;
  return create?.(bare, sent) ?? bare;
}

/** Copies from the live object all the fields that this write cannot change. */
function withLiveParts(object: JsonMap, live: JsonMap, { resource, subresource }: Context): JsonMap {
  const copy = (to: JsonMap, from: JsonMap, paths: Paths): JsonMap =>
    paths.reduce((result, path) => withAt(result, path, at(from, ...path)), to);
  if (subresource !== 'status') {
    return copy(object, live, [
      ...KEPT,
      ...(resource.hasStatus && !rulesFor(resource).updatesStatus ? [['status']] : []),
    ]);
  }
  // A status write changes only the status of a custom resource. Most built-in kinds let it change metadata too.
  const { statusKeeps } = rulesFor(resource);
  const base = resource.origin === 'built-in' ? copy(object, live, [...statusKeeps, ...KEPT]) : live;
  return copy(base, object, [['status'], ['metadata', 'managedFields']]);
}
