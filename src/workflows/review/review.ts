// From the rendered apps of two revisions to the review.
import { markAllowed } from '../../cluster/unreadable.ts';
import { type Notice, FieldwiseError, distinct } from '../../model/errors/errors.ts';
import { groupKind, label, storageKey } from '../../model/object/identity.ts';
import { formatJson } from '../../model/object/json-text.ts';
import { count, firstOf } from '../../model/text/words.ts';
import type { PlannedObject } from '../plan/result.ts';
import { appKey, isStandIn } from '../repository/app.ts';
import { KUSTOMIZATION } from '../repository/flux/kustomization.ts';
import { appKindOf } from '../repository/kinds.ts';
import { type AppsContext, planApps } from './apps.ts';
import { chartVersionWarnings } from './chart-version.ts';
import type { Hidden } from './filter.ts';
import { keyInCluster, manifestFinder } from './manifests.ts';
import { judgeNeeds } from './needs.ts';
import type { Pair } from './pairs.ts';
import {
  type AppStatus,
  type Findings,
  type Review,
  type ReviewedApp,
  NOTHING,
  noticeOfApp,
  summarizeApps,
} from './result.ts';
import type { Revisions } from './revisions.ts';
import { deletedKeys } from './sync.ts';

/** The errors of a render that say nothing against the repository: the controller may well have rendered it. */
const OUT_OF_REACH =
  /^(?:OFFLINE|PULL_FAILED|SOURCE_UNKNOWN|URL_NOT_ALLOWED|VALUES_UNKNOWN|GIT_FAILED|NOT_FOLLOWED|\w+_NOT_RUN)$/;
/** Caveats of a plan that do not hold for rendered manifests, or that a review gives once. */
const NOT_REPEATED = /^(?:NOT_BUILT|NO_SCHEMA)$/;
/** Those that doubt the live objects or their marks, which a model cluster has made itself. */
const NOT_FOR_MODEL =
  /^(?:GUARDS_NOT_SAVED|PRUNING_PARTIAL|OTHER_CLUSTER|TRACKING_ASSUMED|NO_RELEASE_RECORD|WRONG_CLIENT|NO_MANAGED_FIELDS)$/;

/** An app may have dozens of unknown variables, and they matter only to the objects that hold them. */
const ABOUT_STAND_INS = /^VARIABLES_(?:UNKNOWN|ENCRYPTED)$/;

/** Few repositories have the CRDs of their controller, so a caveat for these kinds would stand on nearly every review. */
const CONTROLLERS_OWN = /\.toolkit\.fluxcd\.io$|^Application(?:Set)?\.argoproj\.io$/;

const ADOPTS: Notice = {
  code: 'ROOT_UNKNOWN',
  message:
    'the base has its apps but not its definition, so it is taken to have been applying them from outside the repository',
};

/** Reviews the `selected` apps among all of a repository's. */
export async function reviewApps(
  all: readonly Pair[],
  selected: readonly Pair[],
  revisions: Revisions,
  context: AppsContext,
): Promise<Pick<Review, 'summary' | 'caveats' | 'apps'>> {
  const isModel = !context.unpack;
  const wanted = (isModel ? all : selected).filter((pair) => pair.reached && !whyUnknown(pair, isModel));
  const clusters = [...new Set(wanted.map(({ cluster }) => cluster))];
  if (!isModel && clusters.length > 1) {
    throw new FieldwiseError(
      'USAGE',
      `the change reaches ${count(clusters.length, 'cluster')}, and the live state is that of one`,
      {
        hint: `Choose its apps with a path or with --app. The clusters are: ${firstOf(clusters, 10)}`,
      },
    );
  }
  const planned = await planApps(all, wanted, context);
  const { live, origin, caveats: general = [] } = context.clusterState;
  const isShown = ({ code }: Notice): boolean =>
    !NOT_REPEATED.test(code) &&
    !(isModel && NOT_FOR_MODEL.test(code)) &&
    !(origin === 'cluster' && code === 'CAPABILITIES_ASSUMED');
  const shown = (entry: PlannedObject): PlannedObject =>
    markAllowed({ ...entry, caveats: entry.caveats.filter(isShown) }, live);

  const deleted = new Set(
    wanted.flatMap((pair) =>
      deletedKeys(planned.get(appKey(pair))?.findings ?? NOTHING).map((key) => keyInCluster(pair, key)),
    ),
  );

  const apps: ReviewedApp[] = [];
  for (const pair of selected) {
    const { before, after, isAdopter, gaps, warnings, needs, ...name } = pair;
    const unknown = whyUnknown(pair, isModel);
    const own = unknown ? { ...NOTHING, errors: [unknown] } : (planned.get(appKey(pair))?.findings ?? NOTHING);
    const unmet = await judgeNeeds(needs, after, context.clusterState, (one) =>
      deleted.has(keyInCluster(pair, storageKey(one))),
    );
    const found = {
      ...own,
      objects: [...unmet.objects, ...own.objects],
      errors: [...own.errors, ...gaps],
      warnings: [...warnings, ...unmet.warnings, ...own.warnings],
    };
    const status = statusOf(pair, found);
    // The change may lie in the templates that a chart leaves out for want of an API.
    const matters = ({ code }: Notice): boolean =>
      code === 'CAPABILITIES_ASSUMED' ||
      (status !== 'unchanged' && (!ABOUT_STAND_INS.test(code) || holdsStandIn(pair, found.objects)));
    const caveats = [
      ...((after ?? before)?.caveats.filter(matters) ?? []),
      ...baseCaveats(pair, unknown),
      ...applierCaveats(pair, found),
      ...(isAdopter && isModel ? [ADOPTS] : []),
      ...found.caveats,
    ];
    apps.push({
      ...name,
      status,
      ...found,
      objects: found.objects.map(shown),
      warnings: [...found.warnings, ...(status === 'changed' ? await chartVersionWarnings(pair, revisions) : [])],
      caveats: pair.reached
        ? distinct(
            caveats.filter(
              (one) => isShown(one) && !general.includes(one) && !gaps.some(({ code }) => code === one.code),
            ),
          )
        : [],
    });
  }
  const entries = selected.flatMap((pair) => planned.get(appKey(pair))?.findings.objects ?? []);
  const hidden = (key: keyof Hidden): number =>
    selected.reduce((sum, pair) => sum + (planned.get(appKey(pair))?.[key] ?? 0), 0);
  // With no app rendered, "none changes" would read as a clean result.
  const isBlind = all.every(({ after }) => after?.error);
  const unseen = all.filter(
    ({ reached, after, cluster }) =>
      !reached &&
      after?.error &&
      // What a ResourceSet reads is only guessed from its words.
      (after.error.code === 'NOT_FOLLOWED' || (isModel && (isBlind || clusters.includes(cluster)))),
  );
  return {
    summary: { ...summarizeApps(apps), hiddenObjects: hidden('hiddenObjects'), hiddenChanges: hidden('hiddenChanges') },
    caveats: [...general, ...schemaCaveats(entries), ...unseenCaveats(unseen)],
    apps,
  };
}

function holdsStandIn({ before, after }: Pair, entries: readonly PlannedObject[]): boolean {
  return [before, after].some((app) => {
    const find = manifestFinder(app);
    const text = app?.standIns?.length ? formatJson(entries.map((entry) => find(entry)?.object ?? null)) : '';
    return app && isStandIn(text, app);
  });
}

function whyUnknown({ before, after }: Pair, isModel: boolean): Notice | undefined {
  if (after?.error) return noticeOfApp(after.error);
  // A real cluster tells what the base was, except for an app that is removed.
  if (!before?.error || !OUT_OF_REACH.test(before.error.code) || (after && !isModel)) return undefined;
  const { code, message } = noticeOfApp(before.error);
  return { code, message: `in the base, ${message}` };
}

function baseCaveats({ before }: Pair, unknown: Notice | undefined): Notice[] {
  const failed = before?.error;
  if (!failed || unknown) return [];
  const message = `it cannot be rendered in the base, so what it had there, and the apps that it defined, are not known: ${failed.message}`;
  return [{ code: 'BASE_UNKNOWN', message }];
}

/** Flux's root Kustomization is often made outside the repository, and it prunes. */
function applierCaveats({ before, after }: Pair, { leftBehind }: Findings): Notice[] {
  const definesFlux = before?.manifests.some(({ object }) => appKindOf(object) === KUSTOMIZATION);
  if (!after || after.definition || !definesFlux || !leftBehind.length) return [];
  const message =
    'nothing here applies it; if Flux syncs it, what is left behind may be pruned. Give its Kustomization with --entry';
  return [{ code: 'ROOT_UNKNOWN', message }];
}

function statusOf(
  { before, after, isAdopter }: Pair,
  { objects, leftBehind, baseFaults, warnings, errors }: Findings,
): AppStatus {
  if (errors.length) return 'unknown';
  if (!before || !after || isAdopter) return after ? 'added' : 'removed';
  const differs =
    objects.length + leftBehind.length + warnings.length > 0 || baseFaults.some(({ changes }) => changes.length);
  return differs ? 'changed' : 'unchanged';
}

function schemaCaveats(entries: readonly PlannedObject[]): Notice[] {
  const unchecked = entries.filter(({ caveats }) => caveats.some(({ code }) => code === 'NO_SCHEMA'));
  const kinds = [...new Set(unchecked.map(groupKind))].filter((kind) => !CONTROLLERS_OWN.test(kind)).sort();
  const message = `no CRD is at hand for ${kinds.join(', ')}, so those objects are not checked; add it with --crds`;
  return kinds.length ? [{ code: 'NO_SCHEMA', message }] : [];
}

function unseenCaveats(unseen: readonly Pair[]): Notice[] {
  const apps = `${count(unseen.length, 'app')} that the change does not reach (${firstOf(unseen.map(label), 2)})`;
  const message = `${apps} could not be rendered, so no CRD, policy or app of theirs is counted`;
  return unseen.length ? [{ code: 'APPS_NOT_RENDERED', message }] : [];
}
