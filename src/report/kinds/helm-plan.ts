import { METHOD_WORDS } from '../../appliers/helm/method.ts';
import { HELM_CONTROLLER } from '../../appliers/managers/roles.ts';
import { type Identity, label, storageKey } from '../../model/object/identity.ts';
import { count, listOf } from '../../model/text/words.ts';
import type { HelmPlan, PlannedHook, PlannedRelease, Spared } from '../../workflows/helm/result.ts';
import { isRefused } from '../../workflows/plan/result.ts';
import type { HelmPlanReport } from '../../workflows/redact/helm.ts';
import type { Redacted } from '../../workflows/redact/redacted.ts';
import type { Digest } from '../parts/digest.ts';
import { type Line, type Paint, PLAIN, indent, joinBlocks, line } from '../parts/lines.ts';
import { noticeLines } from '../parts/notices.ts';
import type { Detail } from '../parts/object-changes.ts';
import { digestPlan, renderPlanText } from './plan.ts';

const THEN_ROLLBACK = line('Then --rollback-on-failure starts:', 'heading');

export function renderHelmPlanText(plan: Redacted<HelmPlanReport>, paint: Paint = PLAIN, detail: Detail = {}): string {
  const { outcome, rollback } = plan;
  return [
    joinBlocks([releaseLines(plan), remarkLines(plan)], paint),
    // What is refused as a whole would be said again for each object.
    ...(outcome.errors.length ? [] : [renderPlanText({ ...plan, kind: 'plan', leftBehind: [] }, paint, detail)]),
    joinBlocks([outcomeLines(plan)], paint),
    ...(rollback ? [joinBlocks([[THEN_ROLLBACK]], paint), renderHelmPlanText(rollback, paint, detail)] : []),
  ].join('\n');
}

export function digestHelmPlan(plan: Redacted<HelmPlanReport>, detail: Detail = {}): Digest {
  const { release, rollback } = plan;
  const digest = digestPlan({ ...plan, kind: 'plan', leftBehind: [] }, detail);
  const story = (one: HelmPlanReport): Line[] => [
    ...releaseLines(one),
    ...remarkLines(one),
    // The summary has the plan's own verdict, which is all that there is to say of a success.
    ...(one === plan && plan.outcome.status === 'deployed' ? outcomeLines(one).slice(1) : outcomeLines(one)),
  ];
  return {
    ...digest,
    title: `fieldwise helm plan ${release.namespace}/${release.name}`,
    summary: `${describeOutcome(plan)[0]} ${digest.summary}`,
    notes: [...story(plan), ...(rollback ? [THEN_ROLLBACK, ...story(rollback)] : []), ...digest.notes],
  };
}

function releaseLines({ release }: HelmPlanReport): Line[] {
  return describeRelease(release).map((text, index) => line(text, index ? undefined : 'heading'));
}

function remarkLines({ outcome: { errors }, hooks, leftBehind }: HelmPlanReport): Line[] {
  if (errors.length) return noticeLines('error', errors, 'refused');
  return [
    ...hooks.map((hook) => line(describeHook(hook), 'faint')),
    ...leftBehind.map((object) => line(describeSpared(object), 'warning')),
  ];
}

function outcomeLines(plan: HelmPlanReport): Line[] {
  const [verdict = '', ...effects] = describeOutcome(plan);
  const { status, waysOut } = plan.outcome;
  return [
    line(verdict, status === 'deployed' ? undefined : 'refused'),
    ...indent(effects.map((text) => line(text))),
    ...(waysOut.length ? [line('Ways out:', 'heading'), ...indent(waysOut.map((text) => line(text)))] : []),
  ];
}

// The sentences that Helm adds to a plan, which every format shares.

const MAX_NAMED = 5;

/** What Helm does, and how. */
function describeRelease(release: PlannedRelease): string[] {
  const { name, namespace, operation, revision, fromRevision, toRevision, method, because, manager } = release;
  const what = {
    install: `Install of ${namespace}/${name} as revision ${revision}`,
    upgrade: `Upgrade of ${namespace}/${name} from revision ${fromRevision} to ${revision}`,
    rollback: `Rollback of ${namespace}/${name} from revision ${fromRevision} to ${toRevision}, as revision ${revision}`,
  };
  const driver = release.helmRelease
    ? ` for the HelmRelease ${release.helmRelease.namespace}/${release.helmRelease.name}`
    : '';
  const forced = method === 'ssa' ? ', and always forces conflicts' : '';
  return [
    `${what[operation]}, by Helm ${release.helmVersion}.`,
    `Method: ${METHOD_WORDS[method]}, because ${because}.`,
    ...(release.switches
      ? [`This is the switch: ${manager}'s Update entries are first folded into its Apply entry.`]
      : []),
    ...(manager === HELM_CONTROLLER ? [`Flux writes it as ${manager}${driver}${forced}.`] : []),
    ...(manager === HELM_CONTROLLER && release.switches
      ? [`To make it, set spec.${operation}.serverSideApply: enabled in the HelmRelease.`]
      : []),
  ];
}

function describeHook(hook: PlannedHook): string {
  const verb = hook.recreated ? 'deleted and created again' : hook.action === 'create' ? 'created' : 'applied';
  const fate = isRefused(hook) ? 'is refused' : hook.action === 'unknown' ? 'cannot be planned' : `is ${verb}`;
  return `${hook.event} hook ${label(hook)} ${hook.runs ? fate : 'is not reached'}`;
}

function describeSpared(object: Spared): string {
  const why = {
    keep: 'is no longer in the chart, but stays: the live object has helm.sh/resource-policy: keep',
    failure: 'is no longer in the chart, but stays: Helm deletes nothing unless all its writes succeed',
    orphan: 'was created by a failed revision and is not in the chart: it stays, and Helm will never delete it',
  };
  return `${label(object)} ${why[object.reason]}`;
}

/** The first sentence says how Helm ends; the others, what a failure leaves. */
function describeOutcome({ release, outcome, objects }: HelmPlan): string[] {
  const { status, written, folded, deployedRevision, nextMethod } = outcome;
  const next = `Later upgrades by Helm 4 are ${METHOD_WORDS[nextMethod]}, unless --server-side says otherwise.`;
  if (status === 'deployed') return [`Revision ${release.revision} would be deployed. ${next}`];
  if (status === 'unknown') return ['Whether Helm would succeed is not known, since some objects cannot be planned.'];
  const fresh = new Set(objects.filter(({ action }) => action === 'create').map(storageKey));
  const created = release.operation === 'upgrade' ? written.filter((one) => fresh.has(storageKey(one))) : [];
  const writes = written.length ? `It writes ${names(written)} all the same.` : "None of the chart's objects changes.";
  if (status === 'refused') return [`Helm would refuse this ${release.operation}, and store no revision.`, writes];
  return [
    `This ${release.operation} would fail, and leave revision ${release.revision} as ${status}.`,
    writes,
    ...(created.length ? [`If the next upgrade no longer renders ${names(created)}, Helm never deletes that.`] : []),
    ...(folded.length ? [`The managedFields of ${names(folded)} are folded already, and the values stay.`] : []),
    deployedRevision ? `Revision ${deployedRevision} still counts as deployed.` : 'No revision counts as deployed.',
    status === 'pending-rollback' ? 'A pending revision blocks every upgrade, until a rollback succeeds.' : next,
  ];
}

function names(objects: readonly Identity[]): string {
  const rest = objects.length - MAX_NAMED;
  return listOf([...objects.slice(0, MAX_NAMED).map(label), ...(rest > 0 ? [count(rest, 'more object')] : [])]);
}
