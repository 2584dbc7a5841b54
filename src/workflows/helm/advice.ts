// What to do next, as sentences and commands.
import { type Location, commandAt } from '../../appliers/helm/commands.ts';
import type { History } from '../../appliers/helm/history.ts';
import type { ReleaseName } from '../../appliers/helm/marks.ts';
import { lastGood } from '../../appliers/helm/operation.ts';
import { RENDER_VARIES } from '../../appliers/helm/varying.ts';
import { HELM_CONTROLLER } from '../../appliers/managers/roles.ts';
import { type Identity, label } from '../../model/object/identity.ts';
import { count, firstOf } from '../../model/text/words.ts';
import { describeEffect } from '../plan/explain/effects.ts';
import {
  type Effect,
  type PlannedObject,
  type Way,
  WAYS,
  isRefused,
  podsFail,
  reallyRestarts,
} from '../plan/result.ts';
import type { HelmPlanReport } from '../redact/helm.ts';
import type { Redacted } from '../redact/redacted.ts';
import type { ReleaseEffects, ReleaseStatus, ReleaseWayOut, Verdict } from './result.ts';

const BY_CODE: Readonly<Record<string, string>> = {
  FORCE_REPLACE_WITH_SERVER_SIDE:
    'Leave out --force-replace (to take fields from other managers, the flag is --force-conflicts), ' +
    'or add --server-side=false to replace each object whole.',
  FORCE_CONFLICTS_WITH_CLIENT_SIDE:
    'Leave out --force-conflicts, as a client-side write never conflicts, or add --server-side=true to switch.',
  NOT_ADOPTABLE: 'Add --take-ownership to adopt the objects that exist, or rename or delete them.',
  NO_NAMESPACE: 'Create the namespace first; for that of the release, add --create-namespace.',
  OLD_MANIFEST_NOT_SERVED:
    "Install the missing CRD again, or correct the API versions in the release's record (helm mapkubeapis).",
  IMMUTABLE_FIELD: 'No flag changes an immutable field: keep its value, or delete the object first.',
};

const WAY_WORDS: Readonly<Record<Way, string>> = {
  force: 'Add --force-conflicts',
  cede: 'Leave the fields in conflict out of the chart',
  share: 'Give the fields in conflict their live values in the chart',
};

/** Plans for a revision that fails: staying client-side instead, and rolling back afterwards. */
export interface Fallbacks {
  readonly clientSide?: Redacted<HelmPlanReport>;
  readonly rollback?: Redacted<HelmPlanReport>;
}

/** How to avoid a failure, and how to get out of it once it has happened. */
export function waysOut(plan: Redacted<HelmPlanReport>, fallbacks: Fallbacks, history: History): string[] {
  const { release, outcome, objects, hooks } = plan;
  const withRefusedPods = objects.filter(podsFail).map(label);
  const forPods = withRefusedPods.length
    ? [
        `Correct what the pods of ${firstOf(withRefusedPods, 3)} are refused for, in the chart or in the policy or quota that refuses them.` +
          (outcome.status === 'deployed'
            ? ' Helm reports success without them, unless it waits for them.'
            : ' Helm fails at its timeout if it waits for them.'),
      ]
    : [];
  if (outcome.status === 'deployed' || outcome.status === 'unknown') return forPods;
  // A hook that is refused is among the objects too, and no flag forces it.
  const written = objects.filter((object) => !('event' in object));
  const codes = new Set([...outcome.errors, ...written.flatMap((object) => object.errors)].map(({ code }) => code));
  const isInvalid = written.some((object) => object.errors.some(({ code }) => !(code in BY_CODE)));
  const isOwnConflict = written.some(({ conflicts }) => conflicts.some(({ manager }) => manager === release.manager));
  const isFlux = release.manager === HELM_CONTROLLER;
  const back = isFlux ? undefined : lastGood(history);
  const [staying, returning] = [fallbacks.clientSide, fallbacks.rollback].map(describeFallback);
  const stay = isFlux ? 'leave spec.upgrade.serverSideApply unset' : '--server-side=false';
  return [
    ...[...codes].flatMap((code) => BY_CODE[code] ?? []),
    ...(isOwnConflict ? [`The conflicts with ${release.manager} are with its own Update entry.`] : []),
    ...describeWays(waysOutOfConflicts(written)),
    ...(isInvalid ? ['Correct the invalid objects in the chart or its values.'] : []),
    ...forPods,
    ...(hooks.some(isRefused) ? ['Correct the hook that is refused, delete what it left, or add --no-hooks.'] : []),
    ...(staying ? [`Or stay client-side for now: ${stay}. Then ${staying}.`] : []),
    ...(back && returning
      ? [
          `If it has failed already, go back${back.recordedMethod === 'ssa' ? '' : ' to client-side'} (then ${returning}) with: ` +
            commandAt(back, 'helm', 'rollback', release.name, String(back.revision)),
        ]
      : []),
  ];
}

function describeWays(ways: readonly ReleaseWayOut[]): string[] {
  const accepted = ways.filter(({ outcome }) => outcome === 'accepted');
  if (ways.length && !accepted.length)
    return ['No single way out resolves all the conflicts: see the ways out of each object.'];
  return accepted.map((one) => `${WAY_WORDS[one.way]}. Then ${describeEffects(one)}.`);
}

/** Undefined for a plan that fails too. */
export function describeFallback(plan: Redacted<HelmPlanReport> | undefined): string | undefined {
  if (plan?.outcome.status !== 'deployed' || plan.summary.podsRefused) return undefined;
  const deleted = plan.objects.filter(({ action }) => action === 'delete').map((one) => `${label(one)} is deleted`);
  return [describeEffects(effectsOf(plan.objects)), ...deleted].join('; ');
}

type Known = Omit<ReleaseStatus, 'nextStep'>;

/** The next step towards server-side apply, for a release whose latest operation has ended. */
export function nextStepOf(release: Known, location: Location): string {
  const { name, status, nextMethod, check } = release;
  if (status === 'uninstalled') return 'Nothing to do: it is uninstalled, and Helm 4 would install it server-side.';
  const rehearsal = commandAt(location, 'fieldwise', 'helm', 'plan', name, '--server-side', 'true');
  const isDone = nextMethod === 'ssa' && status !== 'failed';
  if (!check) {
    if (isDone) return 'Nothing to do.';
    if (nextMethod === 'ssa')
      return `Its last server-side write failed, and the next upgrade tries again. See how: ${rehearsal}`;
    const then = release.manager === HELM_CONTROLLER ? `; then ${fluxSwitch(release.helmRelease)}` : '';
    return `Rehearse the switch: ${rehearsal}${then}`;
  }
  const act = isDone ? 'upgrade as usual' : switchStep(release, location);
  const withChart = ['plan', name, ...sameChart(release), '--server-side', 'true'];
  const first = check.caveats.some(({ code }) => code === RENDER_VARIES)
    ? `Its chart can render differently each time, so plan with it: ${commandAt(location, 'fieldwise', 'helm', ...withChart)}; then`
    : 'Switch it:';
  const effects = check.effects && `With the stored manifest, ${describeEffects(check.effects)}.`;
  const ways = (check.waysOut ?? []).filter(({ outcome }) => outcome === 'accepted');
  const forced = ways.find(({ way }) => way === 'force');
  const inChart = ways
    .filter((one) => one !== forced)
    .map((one) => `${WAY_WORDS[one.way]} (then ${describeEffects(one)}). `);
  const forcing = forced
    ? `${inChart.length ? 'Or force' : 'Force'} them (then ${describeEffects(forced)}): ${switchStep(release, location, '--force-conflicts')}`
    : 'Forcing them is refused.';
  const steps: Readonly<Record<Verdict, string>> = {
    safe: isDone ? 'Nothing to do.' : `${first} ${act}`,
    changes: `${effects} See what changes: ${rehearsal}; if that is wanted, ${act}`,
    'restarts-pods': `${effects} See why pods restart: ${rehearsal}; when a restart is acceptable, ${act}`,
    conflicts: `See the conflicts: ${rehearsal}; then choose. ${inChart.join('')}${forcing}`,
    invalid: `See the errors: ${rehearsal}; correct the chart, then ${act}`,
    unknown: `See what cannot be planned: ${rehearsal}`,
  };
  return steps[check.verdict];
}

/** Helm's arguments for the chart and the values that are deployed. */
function sameChart({ chart }: Known): string[] {
  return ['CHART', ...(chart?.version ? ['--version', chart.version] : []), '--reuse-values'];
}

function switchStep(release: Known, location: Location, ...flags: readonly string[]): string {
  if (release.manager === HELM_CONTROLLER) return fluxSwitch(release.helmRelease);
  const words = [release.name, ...sameChart(release), '--server-side=true', ...flags];
  return `run ${commandAt(location, 'helm', 'upgrade', ...words)}`;
}

function fluxSwitch(helmRelease: ReleaseName | undefined): string {
  const which = helmRelease ? `the HelmRelease ${helmRelease.namespace}/${helmRelease.name}` : 'its HelmRelease';
  return `set spec.upgrade.serverSideApply: enabled in ${which} (Flux 2.8 or later)`;
}

const EFFECTS_NAMED = 3;

export function identityIn({ apiVersion, kind, namespace, name }: Identity): Identity {
  return { apiVersion, kind, namespace, name };
}

/** Changes to other managers' fields come first, since `describeEffects` names only the first few. */
function changesIn(parts: readonly (readonly [PlannedObject, readonly Effect[]])[]): ReleaseEffects['changes'] {
  const all = parts.flatMap(([object, changes]) => {
    const contested = new Set([...object.conflicts, ...object.overwrites].map(({ field }) => field));
    return changes.map((change) => ({
      rank: contested.has(change.field) ? 0 : 1,
      change: { ...change, object: identityIn(object) },
    }));
  });
  return all.sort((left, right) => left.rank - right.rank).map(({ change }) => change);
}

/** The effects of a revision in which no object is refused. The objects must be redacted already. */
export function effectsOf(objects: readonly PlannedObject[]): ReleaseEffects {
  return {
    changes: changesIn(objects.map((object) => [object, object.changes])),
    restartsPods: objects.some(reallyRestarts),
  };
}

/** Each way out, taken for every object in conflict at once. None if there is no conflict. */
export function waysOutOfConflicts(objects: readonly PlannedObject[]): ReleaseWayOut[] {
  if (!objects.some(({ action }) => action === 'conflict')) return [];
  return WAYS.map((way): ReleaseWayOut => {
    const results = objects.map((object) => {
      const tried = object.waysOut?.find((one) => one.way === way);
      return { object, result: object.action !== 'conflict' ? object : tried?.outcome === 'accepted' && tried };
    });
    const accepted = results.flatMap(({ object, result }) => (result ? [{ object, result }] : []));
    if (accepted.length < results.length) return { way, outcome: 'refused', changes: [], restartsPods: false };
    return {
      way,
      outcome: 'accepted',
      changes: changesIn(accepted.map(({ object, result }) => [object, result.changes])),
      restartsPods: accepted.some(({ result }) => result.restartsPods),
    };
  });
}

/** `in Deployment shop/web, .spec.replicas changes from 4 to 2; pods restart`. */
function describeEffects({ changes, restartsPods }: ReleaseEffects): string {
  const named = changes
    .slice(0, EFFECTS_NAMED)
    .map((change) => `in ${label(change.object)}, ${describeEffect(change)}`);
  const rest = changes.length - named.length;
  const parts = [...named, ...(rest ? [count(rest, 'more change')] : []), ...(restartsPods ? ['pods restart'] : [])];
  return parts.join('; ') || 'no live value changes';
}
