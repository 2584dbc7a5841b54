// What to do next, as sentences and commands.
import { type Location, commandAt } from '../../appliers/helm/commands.ts';
import type { History } from '../../appliers/helm/history.ts';
import type { ReleaseName } from '../../appliers/helm/marks.ts';
import { lastGood } from '../../appliers/helm/operation.ts';
import { RENDER_VARIES } from '../../appliers/helm/varying.ts';
import { HELM_CONTROLLER } from '../../appliers/managers/roles.ts';
import { isRefused } from '../plan/result.ts';
import type { Rehearsal } from './rehearse.ts';
import type { PlannedRelease, ReleaseStatus, Verdict } from './result.ts';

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

/** How to avoid a failure, and how to get out of it once it has happened. */
export function waysOut(release: PlannedRelease, rehearsal: Rehearsal, history: History): string[] {
  const { status, errors, planned, hooks } = rehearsal;
  const objects = planned.map(({ object }) => object);
  const codes = new Set([...errors, ...objects.flatMap((object) => object.errors)].map(({ code }) => code));
  const known = [...codes].flatMap((code) => BY_CODE[code] ?? []);
  const conflicts = objects.flatMap((object) => object.conflicts);
  const isInvalid = objects.some((object) => object.errors.some(({ code }) => !(code in BY_CODE)));
  const isFlux = release.manager === HELM_CONTROLLER;
  const back = isFlux || errors.length || status === 'refused' ? undefined : lastGood(history);
  const isBack = back && release.toRevision !== back.revision;
  return [
    ...known,
    ...(conflicts.some(({ manager }) => manager === release.manager)
      ? [`The conflicts with ${release.manager} are with its own Update entry, and are safe to force.`]
      : []),
    ...(conflicts.length
      ? [
          "Add --force-conflicts, to take the fields and overwrite the live values with the chart's.",
          'Or settle each conflict in the chart: give the field its live value, or leave it out.',
        ]
      : []),
    ...(isInvalid ? ['Correct the invalid objects in the chart or its values.'] : []),
    ...(hooks.some(isRefused) ? ['Correct the hook that is refused, delete what it left, or add --no-hooks.'] : []),
    ...(release.switches && !errors.length && status !== 'refused'
      ? [`Or stay client-side for now: ${isFlux ? 'leave spec.upgrade.serverSideApply unset' : '--server-side=false'}.`]
      : []),
    ...(isBack
      ? [
          `If it has failed already, go back${back.recordedMethod === 'ssa' ? '' : ' to client-side'} with: ` +
            commandAt(back, 'helm', 'rollback', release.name, String(back.revision)),
        ]
      : []),
  ];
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
  const steps: Readonly<Record<Verdict, string>> = {
    safe: isDone ? 'Nothing to do.' : `${first} ${act}`,
    changes: `See what changes: ${rehearsal}; if that is wanted, ${act}`,
    'restarts-pods': `See why pods restart: ${rehearsal}; at a time when they may, ${act}`,
    conflicts: `See the conflicts: ${rehearsal}; settle them in the chart, or else ${switchStep(release, location, '--force-conflicts')}`,
    invalid: `See the errors: ${rehearsal}; correct the chart, then ${act}`,
    unknown: `See what cannot be planned: ${rehearsal}`,
  };
  return steps[check.verdict];
}

/** The words for the chart and the values that are deployed. */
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
