import { type Store, readReleases } from '../../appliers/helm/history.ts';
import { checkFlags } from '../../appliers/helm/method.ts';
import { type Operation, lastGood, noSuchRelease, rollbackOf, upgradeOf } from '../../appliers/helm/operation.ts';
import { type Rendering, repeatedRendering, storedRendering } from '../../appliers/helm/rendering.ts';
import type { ClusterState } from '../../cluster/state.ts';
import { type Notice, FieldwiseError } from '../../model/errors/errors.ts';
import { inputCaveats } from '../../model/object/input-caveats.ts';
import type { Filter } from '../plan/filter.ts';
import { type HelmPlanReport, redactHelmPlan } from '../redact/helm.ts';
import type { RedactOptions, Redacted } from '../redact/redacted.ts';
import { findStale } from '../rules/stale.ts';
import { type Fallbacks, waysOut } from './advice.ts';
import type { HelmPlan } from './result.ts';
import { type PlannedRevision, type ReleaseTask, planRevision, planRollbackAfter } from './revision/plan.ts';
import type { HelmFlags } from './revision/prepare.ts';

interface HelmPlanInput extends RedactOptions, Omit<Store, 'live'> {
  /** The release. Its records are in the cluster state's namespace. */
  readonly name: string;
  readonly clusterState: ClusterState;
  /** Gives the new manifest. Without it, or a rollback, the stored manifest is applied again. */
  readonly render?: (operation: Operation) => Promise<Rendering>;
  /** The revision to roll back to; 0 is the one before the latest. */
  readonly rollback?: number;
  readonly rollbackOnFailure?: boolean;
  readonly flags?: HelmFlags;
  readonly filter?: Filter;
}

/** What `helm upgrade --install`, or `helm rollback`, would do. */
export async function helmPlan(input: HelmPlanInput): Promise<Redacted<HelmPlanReport>> {
  const { name, clusterState, render, rollback, filter } = input;
  const flags = { ...input.flags, waits: input.flags?.waits || input.rollbackOnFailure };
  checkFlags(flags, flags.helmVersion);
  const wanted = { name, namespace: clusterState.namespace };
  const found = await readReleases({ ...input, live: clusterState.live }, { ...wanted, keepOld: true });
  const history = found.histories[0] ?? [];
  const operation = rollback === undefined ? upgradeOf(wanted, history) : rollbackOf(wanted, history, rollback);
  const rendered = render ? await render(operation) : fromRecords(operation);
  if (!rendered) throw noSuchRelease(wanted);

  const caveats = [
    ...found.caveats,
    ...inputCaveats([...rendered.crds, ...rendered.hooks, ...rendered.objects]),
    ...rendered.caveats,
    ...dryRunCaveats(rendered, operation),
  ];
  const task = { history, operation, rendering: { ...rendered, caveats }, flags, filter };
  const planned = await planRevision(task, clusterState);
  const rollsBack = input.rollbackOnFailure && planned.plan.outcome.status === 'failed';
  const undone = rollsBack ? await planRollbackAfter(task, planned, clusterState) : undefined;
  const report = redactHelmPlan(
    { ...planned.plan, caveats: [...planned.plan.caveats, ...unfollowedCaveats(flags, planned.plan)] },
    undone?.plan,
    findStale(filter?.rules ?? [], planned.ruleOutcomes),
    input,
  );
  const advised = (one: Redacted<HelmPlanReport>, fallbacks: Fallbacks): Redacted<HelmPlanReport> => ({
    ...one,
    outcome: { ...one.outcome, waysOut: waysOut(one, fallbacks, history) },
  });
  return {
    ...advised(report, await planFallbacks(task, planned, input)),
    rollback: report.rollback && advised(report.rollback, {}),
  };
}

/** For a revision that fails once it is stored: the plans of staying client-side instead, and of a rollback after it. */
async function planFallbacks(task: ReleaseTask, planned: PlannedRevision, input: HelmPlanInput): Promise<Fallbacks> {
  const { release, outcome } = planned.plan;
  if (outcome.errors.length || (outcome.status !== 'failed' && outcome.status !== 'pending-rollback')) return {};
  const clusterState: ClusterState = { ...input.clusterState, engine: 'local', onProgress: undefined };
  const withFlags = (flags: HelmFlags): ReleaseTask => ({ ...task, flags, filter: undefined });
  const clientSide = withFlags({ ...task.flags, serverSide: 'false', forceConflicts: false });
  const goesBack = release.toRevision !== lastGood(task.history)?.revision;
  const redacted = (one: PlannedRevision | undefined): Redacted<HelmPlanReport> | undefined =>
    one && redactHelmPlan(one.plan, undefined, [], input);
  return {
    clientSide: redacted(release.switches ? await planRevision(clientSide, clusterState) : undefined),
    rollback: redacted(goesBack ? await planRollbackAfter(withFlags({}), planned, clusterState) : undefined),
  };
}

/** One caveat for each flag that the plan does not follow, if following it could change this plan. */
function unfollowedCaveats({ unfollowed = [], waits }: HelmFlags, { outcome, objects }: HelmPlan): Notice[] {
  const fails = outcome.status !== 'deployed';
  const effects: Readonly<Record<string, string | false | undefined>> = {
    '--cleanup-on-fail': fails && 'after the failure, Helm also deletes the objects that this upgrade created',
    '--disable-openapi-validation': fails && 'Helm may accept an unknown field that the plan refuses',
    '--wait-for-jobs':
      waits && objects.some(({ kind }) => kind === 'Job') && 'Helm also fails if a Job does not complete',
  };
  return unfollowed.flatMap((flag): Notice[] =>
    effects[flag] ? [{ code: 'FLAG_NOT_FOLLOWED', message: `the plan does not follow ${flag}: ${effects[flag]}` }] : [],
  );
}

function fromRecords({ kind, base, precedent }: Operation): Rendering | undefined {
  return kind === 'rollback' ? precedent && storedRendering(precedent) : base && repeatedRendering(base);
}

function dryRunCaveats({ dryRun }: Rendering, { kind, release, revision }: Operation): Notice[] {
  if (!dryRun) return [];
  const [made, wanted] = [dryRun, release].map(({ namespace, name }) => `${namespace || release.namespace}/${name}`);
  if (made !== wanted) {
    throw new FieldwiseError('USAGE', `the dry run is for the release ${made}, and not for ${wanted}`, {
      hint: 'Check the name and -n, or make the dry run again.',
    });
  }
  // Helm renders every install as revision 1.
  if (dryRun.revision === (kind === 'install' ? 1 : revision)) return [];
  const message = `the dry run was made for revision ${dryRun.revision}, but the next one is ${revision}; make it again`;
  return [{ code: 'STALE_DRY_RUN', message }];
}
