import { decode } from '../../model/apiserver/decode/codec.ts';
import { normalize } from '../../model/apiserver/normalize.ts';
import type { Notice } from '../../model/errors/errors.ts';
import { entriesOf } from '../../model/fields/entries.ts';
import { intersection, isNone } from '../../model/fields/field-set.ts';
import { claimsOf } from '../../model/merge/claims.ts';
import { compare } from '../../model/merge/compare.ts';
import { identityOf } from '../../model/object/identity.ts';
import { type JsonMap, at, equal, stringAt } from '../../model/object/value.ts';
import type { Catalog } from '../../model/schema/catalog.ts';
import type { Prepared } from '../flow.ts';
import { ARGOCD_MANAGER } from '../recognize.ts';
import type { Application } from './application.ts';
import { type Hook, hookOf, unknownHookWords } from './hooks.ts';
import { parseJqPath, rulesFor, withLiveValues } from './ignore-differences.ts';
import { modeOf, unknownObjectOptions } from './sync-options.ts';
import { trackedBy, withTracking } from './tracking.ts';

const NO_PHASE = 'its hook annotation names no phase of a successful sync';
const NOT_RESPECTED: Notice = {
  code: 'IGNORED_BUT_WRITTEN',
  message:
    'ignoreDifferences only keeps a difference out of the sync status, and a sync still writes the field; ' +
    'the sync option RespectIgnoreDifferences=true keeps the live value',
};

/** A manifest as Argo CD hands it to kubectl. */
export function prepareForArgoCd(
  manifest: JsonMap,
  live: JsonMap | undefined,
  catalog: Catalog,
  app: Application,
): Prepared {
  const hook = hookOf(manifest);
  const misspelt = [...unknownObjectOptions(manifest), ...unknownHookWords(manifest)];
  const skipped = app.whyExcluded(identityOf(manifest)) ?? (hook && !hook.phases.length ? NO_PHASE : undefined);
  if (skipped) return { object: manifest, caveats: misspelt, skipped };

  const marked = manifest === app.namespace?.manifest ? manifest : withTracking(manifest, live, app.tracking);
  const { object, caveats } =
    live && !hook ? underIgnoreRules(marked, live, catalog, app) : { object: marked, caveats: [] };
  const shared = live && sharedObjectNotice(live, app);
  const refuses = shared && app.options.includes('FailOnSharedResource=true');
  return {
    object,
    stated: marked,
    dropped: decode(object, catalog.findOrGuess(identityOf(object), live), 'request').unknown,
    refusal: refuses
      ? { ...shared, message: `${shared.message}, and FailOnSharedResource=true fails the sync` }
      : undefined,
    caveats: [
      ...misspelt,
      ...caveats,
      ...(hook ? [describeHook(hook)] : []),
      ...(shared && !refuses ? [shared] : []),
      ...(live ? assumptionCaveats(manifest, live, app) : []),
    ],
  };
}

function describeHook({ phases, deletedOnSuccess }: Hook): Notice {
  const end = deletedOnSuccess ? ', and is deleted when it has succeeded' : '';
  return { code: 'HOOK', message: `it is a hook (${phases.join(', ')}): it runs whenever Argo CD syncs${end}` };
}

/** An expression that starts with a plain path reaches nothing outside it. */
function mayDiffer(expression: string, object: JsonMap, live: JsonMap): boolean {
  const keys = /^\s*\.((?:\w+\.)*\w+)(?:\[\]\??)?\s*\|/.exec(expression)?.[1]?.split('.');
  return !keys || !equal(at(object, ...keys), at(live, ...keys));
}

function underIgnoreRules(
  object: JsonMap,
  live: JsonMap,
  catalog: Catalog,
  app: Application,
): Pick<Prepared, 'object' | 'caveats'> {
  const rules = rulesFor(app.ignore, identityOf(object));
  if (!rules.length) return { object, caveats: [] };
  const respected = withLiveValues(object, live, catalog, rules);
  const unread = rules
    .flatMap((rule) => rule.jqPathExpressions)
    .filter((expression) => !parseJqPath(expression) && mayDiffer(expression, object, live))
    .map((expression): Notice => ({
      code: 'JQ_NOT_EVALUATED',
      message: `the jq expression ${expression} of ignoreDifferences was not evaluated, so a change here may be one that Argo CD ignores`,
    }));
  if (app.options.includes('RespectIgnoreDifferences=true')) return { object: respected, caveats: unread };
  const { type } = catalog.findOrGuess(identityOf(object), live);
  const [kept, sent] = [respected, object].map((one) => normalize(one, catalog).object);
  const isWritten = !isNone(intersection(compare(kept, sent, type).written, claimsOf(object, type)));
  return { object, caveats: [...unread, ...(isWritten ? [NOT_RESPECTED] : [])] };
}

function sharedObjectNotice(live: JsonMap, { tracking }: Application): Notice | undefined {
  const owner = trackedBy(live, tracking);
  if (!owner || !tracking.instances.length || tracking.instances.includes(owner)) return undefined;
  return { code: 'SHARED_OBJECT', message: `the live object is marked as belonging to another Application, ${owner}` };
}

/** Caveats for when the live object contradicts a default setting that the plan has assumed. */
function assumptionCaveats(manifest: JsonMap, live: JsonMap, app: Application): Notice[] {
  const { known, tracking } = app;
  const operations = (entriesOf(live) ?? []).flatMap((entry) =>
    entry.manager === ARGOCD_MANAGER ? entry.operation : [],
  );
  const label = ['metadata', 'labels', tracking.labelKey];
  const isLabelled = tracking.instances.includes(stringAt(live, ...label));
  const byLabel = operations.length > 0 && isLabelled && (!trackedBy(live, tracking) || !at(manifest, ...label));
  const wasServerSide = operations.includes('Apply') && !modeOf(manifest, live, app).serverSide;
  return [
    ...(wasServerSide && !known.application ? [WAS_SERVER_SIDE] : []),
    ...(byLabel && !known.config ? [TRACKED_BY_LABEL] : []),
  ];
}

const WAS_SERVER_SIDE: Notice = {
  code: 'DEFAULTS_ASSUMED',
  message: 'Argo CD has applied it server-side, and this plan is client-side; add --sync-option ServerSideApply=true',
};

const TRACKED_BY_LABEL: Notice = {
  code: 'TRACKING_ASSUMED',
  message: "it seems to be tracked by label, and this plan tracks by annotation; add Argo CD's argocd-cm to --app-file",
};
