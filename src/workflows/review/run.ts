// The entry of `review`.
import { hasOpenGap, leavesUndecided } from '../../cluster/unreadable.ts';
import { FieldwiseError } from '../../model/errors/errors.ts';
import { servedKinds } from '../../model/schema/crd.ts';
import { capabilitiesOf } from '../../model/schema/discovery.ts';
import { type ExitCode, type Result, EXIT } from '../exit.ts';
import type { FullHost } from '../host.ts';
import { type FilterOptions, type StateOptions, loadFilter, openCluster } from '../options.ts';
import type { PlanOptions } from '../plan/run.ts';
import type { Redacted } from '../redact/redacted.ts';
import { type ReviewReport, redactReview } from '../redact/review.ts';
import type { RepositoryOptions } from '../repository/host.ts';
import { selectApps } from '../repository/render.ts';
import { locate } from '../repository/tree.ts';
import { renderPairs } from './pairs.ts';
import { type Review, hasWarnings } from './result.ts';
import { reviewApps } from './review.ts';
import { type RevisionOptions, openRevisions } from './revisions.ts';

export interface ReviewOptions
  extends
    RepositoryOptions,
    RevisionOptions,
    StateOptions,
    Pick<FilterOptions, 'rules' | 'ignore'>,
    Pick<PlanOptions, 'failOn'> {
  readonly app?: readonly string[];
  /** Whether to plan against the host's cluster. With neither this nor `live`, a model cluster holds the base. */
  readonly asksCluster?: boolean;
}

/** What the step from the base to the head does to each app of a repository. It writes nothing. */
export async function runReview(
  given: readonly string[],
  options: ReviewOptions,
  host: FullHost,
): Promise<Result<Redacted<ReviewReport>>> {
  const filter = await loadFilter(options, host);
  const isReal = options.asksCluster || options.live !== undefined;
  const opened = await openCluster(
    isReal ? options : { ...options, live: [], namespace: options.namespace ?? 'default' },
    host,
  );
  const clusterState = { ...opened.clusterState, admission: { ...opened.clusterState.admission, settlesQuotas: true } };
  const { catalog, bundle, crds } = await clusterState.schemasFor([]);
  const discovered = (await opened.connection?.discovery())?.resources ?? [];
  const apis = new Set(capabilitiesOf([...discovered, ...crds.flatMap(servedKinds)]));
  const unpack = isReal ? (await host.helmRecords()).unpack : undefined;

  const review = await host.withRepository(given, options, async (repository): Promise<Review> => {
    const revisions = await openRevisions(repository.repository, options);
    const { base, head } = revisions;
    const absent = repository.paths.findIndex((path) => !locate(base.root, path) && !locate(head.root, path));
    if (absent >= 0) throw new FieldwiseError('CANNOT_READ', `neither the base nor the head has ${given[absent]}`);
    const { pairs, caveats } = await renderPairs(repository, revisions, { kubeVersion: bundle.kubeVersion, apis });
    if (!pairs.length) {
      throw new FieldwiseError('NO_APPS', `there is no app in ${repository.repository.top}`, {
        hint: 'For plain manifests, name their folder.',
      });
    }
    const onProgress = (done: number, total: number): void => repository.onProgress?.(done, total, 'planning apps');
    const { checkStop } = repository;
    const selected = selectApps(pairs, options.app ?? []);
    const {
      apps,
      summary,
      caveats: more,
    } = await reviewApps(pairs, selected, revisions, { clusterState, unpack, filter, onProgress, checkStop });
    return {
      formatVersion: 1,
      base: base.revision,
      head: options.head === undefined ? '' : head.revision,
      kubeVersion: catalog.kubeVersion,
      summary,
      caveats: [...caveats, ...more],
      apps,
    };
  });
  return { report: redactReview(review, options), exitCode: reviewExitCode(review, options) };
}

function reviewExitCode({ apps, summary }: Review, { failOn = 'changes' }: ReviewOptions): ExitCode {
  const reached = apps.filter((app) => app.reached);
  if (reached.some((app) => app.status === 'unknown' || app.objects.some(leavesUndecided) || hasOpenGap(app.caveats)))
    return EXIT.failed;
  if (summary.conflict || summary.invalid || summary.podsRefused) return EXIT.refused;
  const isFinding =
    failOn === 'changes'
      ? reached.some(({ status }) => status !== 'unchanged')
      : failOn === 'warnings' && reached.some(hasWarnings);
  return isFinding ? EXIT.findings : EXIT.clean;
}
