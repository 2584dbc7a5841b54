// Plans one app's head, and tells what the change does from what the base had already.
import { decode } from '../../model/apiserver/decode/codec.ts';
import { normalize } from '../../model/apiserver/normalize.ts';
import { type Notice, distinct } from '../../model/errors/errors.ts';
import { withValueAt } from '../../model/fields/edit.ts';
import { type Path, valueAt } from '../../model/fields/path.ts';
import { type Manifest, identityOf, storageKey } from '../../model/object/identity.ts';
import { type JsonMap, equal, mapAt, omit } from '../../model/object/value.ts';
import type { Catalog } from '../../model/schema/catalog.ts';
import { changesBetween } from '../diff/changes/changes.ts';
import { lookInside } from '../diff/changes/embedded.ts';
import { type State, ABSENT, stored } from '../helm/revision/state.ts';
import { emptyEntry } from '../plan/explain/explain.ts';
import { restartsPods } from '../plan/explain/restarts.ts';
import { type PlannedObject, podsFail } from '../plan/result.ts';
import type { App } from '../repository/app.ts';
import { isHook, manifestFinder, manifestKey, withObjects } from './manifests.ts';
import { syncRelease } from './release.ts';
import { type SyncContext, type Synced, syncManifests } from './sync.ts';
import { redrawsPods, whyDoubtful } from './unknown-values.ts';

export interface ChangeContext extends SyncContext {
  readonly isModel: boolean;
  readonly catalog: Catalog;
}

/** What a model cluster answered to each manifest of the base, by `manifestKey`. */
export type BaseAnswers = ReadonlyMap<string, PlannedObject>;

export interface Changed extends Synced {
  readonly baseFaults: readonly PlannedObject[];
  readonly writes: State;
}

export function syncApp(after: App, before: App | undefined, context: SyncContext): Promise<Synced> {
  return after.release ? syncRelease(after, after.release, before, context) : syncManifests(after, before, context);
}

/** What a plan leaves in the cluster. Each object counts on its own, even if another stops the controller. */
export function writesOf({ objects }: Synced, app?: App): State {
  const find = manifestFinder(app);
  const writes = objects.flatMap((entry) => {
    const manifest = find(entry);
    const isPassing = app && manifest && isHook(app, manifest) && /^(?:Job|Pod)$/.test(entry.kind);
    const found = entry.action === 'delete' ? ABSENT : entry.result && !isPassing && stored(entry.result);
    return found ? [[storageKey(entry), found] as const] : [];
  });
  return new Map(writes);
}

/** Applies the base to a model cluster that lacks the app's objects. */
export async function applyBase(before: App, context: ChangeContext): Promise<{ answers: BaseAnswers; writes: State }> {
  const synced = await syncApp(before, undefined, context);
  const find = manifestFinder(before);
  const [answers, writes] = [new Map<string, PlannedObject>(), new Map(writesOf(synced, before))];
  for (const entry of synced.objects) {
    const manifest = find(entry);
    if (!manifest) continue;
    answers.set(manifestKey(manifest), entry);
    const exists =
      !entry.result && entry.errors.every((error) => error.code === SOPS || whyDoubtful(before, manifest, error, true));
    if (!exists || !entry.errors.length) continue;
    // A stand-in for a number must not stay in the stored object, which no later write could then decode.
    const decodable = withoutPaths(manifest.object, undecodable(manifest.object, context.catalog));
    writes.set(storageKey(entry), stored(normalize(decodable, context.catalog).object));
  }
  return { answers, writes };
}

const SOPS = 'SOPS_ENCRYPTED';

/** One object in both revisions. */
interface Subject {
  readonly app: App;
  readonly manifest: Manifest;
  readonly former: Manifest | undefined;
  readonly baseAnswer: PlannedObject | undefined;
}

export async function planChange(
  after: App,
  before: App | undefined,
  answers: BaseAnswers,
  context: ChangeContext,
): Promise<Changed> {
  const find = manifestFinder(after);
  const formers = new Map(before?.manifests.map((one) => [manifestKey(one), one]));
  const subjectOf = (entry: PlannedObject): Subject | undefined => {
    const manifest = find(entry);
    const key = manifest ? manifestKey(manifest) : '';
    return manifest && { app: after, manifest, former: formers.get(key), baseAnswer: answers.get(key) };
  };
  // Helm cannot upgrade from a manifest that was never stored.
  const applied =
    before && without(before, (one) => answers.get(manifestKey(one))?.errors.some(({ code }) => code === 'NOT_SERVED'));
  const first = await syncApp(after, applied, context);

  // A refusal stops the controller. One that is not the change's must not hide what the change does.
  const excused = new Map<string, Judged>();
  for (const entry of first.objects) {
    const subject = entry.action === 'invalid' ? subjectOf(entry) : undefined;
    const judged = subject && (await judgeRefusal(entry, subject, context));
    if (judged && judged.object?.action !== 'invalid') excused.set(manifestKey(subject.manifest), judged);
  }
  const isExcused = (manifest: Manifest | undefined): boolean => !!manifest && excused.has(manifestKey(manifest));
  const synced = excused.size
    ? await syncApp(without(after, isExcused), applied && without(applied, isExcused), context)
    : first;

  const all = [...excused.values()];
  for (const entry of synced.objects) {
    const subject = subjectOf(entry);
    if (!subject) all.push({ object: entry });
    else if (!isExcused(subject.manifest))
      all.push(
        await (entry.action === 'invalid' ? judgeRefusal(entry, subject, context) : judge(entry, subject, context)),
      );
  }
  const judged = all.flatMap(({ object }) => object ?? []);
  const isNews = ({ action, warnings }: PlannedObject): boolean => action !== 'unchanged' || warnings.length > 0;
  const runs = judged.some(isNews);
  const withRedraws = (entry: PlannedObject): PlannedObject => {
    const manifest = runs && /^(?:unchanged|update)$/.test(entry.action) && !entry.restartsPods && find(entry);
    if (!manifest || isHook(after, manifest) || !redrawsPods(after, manifest)) return entry;
    return { ...entry, restartsPods: true, restartCertainty: 'possible', caveats: [...entry.caveats, REDRAWN] };
  };
  return {
    ...synced,
    objects: judged.map(withRedraws).filter((one) => isNews(one) || one.restartsPods),
    leftBehind: synced.leftBehind.filter((one) => one.live !== 'absent' && !isExcused(find(one))),
    baseFaults: all.flatMap(({ baseFault }) => baseFault ?? []),
    writes: writesOf({ ...synced, objects: synced.objects.filter((one) => !isExcused(find(one))) }, after),
  };
}

const REDRAWN: Notice = {
  code: 'RANDOM_POD_TEMPLATE',
  message: 'its pod template has a value that the chart draws at random, so any upgrade may restart its pods',
};

function without(app: App, isLeftOut: (manifest: Manifest) => unknown): App {
  return withObjects(app, (one) => (isLeftOut(one) ? undefined : one.object));
}

interface Judged {
  readonly object?: PlannedObject;
  readonly baseFault?: PlannedObject;
}

function isAmong(notices: readonly Notice[] = []): (notice: Notice) => boolean {
  // A message may end with advice that depends on the rest of the apply.
  const text = ({ message }: Notice): string | undefined => message.split('; ')[0];
  return (notice) =>
    notices.some((one) => one.code === notice.code && one.field === notice.field && text(one) === text(notice));
}

/** An entry that is not refused, less the warnings and the refusals of pods that are not the change's. */
function judge(planned: PlannedObject, subject: Subject, context: ChangeContext): Judged {
  const { app, manifest, baseAnswer } = subject;
  const entry = withVersionChange(planned, subject, context);
  if (entry.errors.some(({ code }) => code === SOPS)) {
    const caveats: Notice[] = [
      { code: SOPS, message: 'it is encrypted with SOPS, so only its ciphertext is compared' },
    ];
    return { object: { ...compared(subject, context.catalog), sensitive: true, caveats } };
  }
  const warnings = entry.warnings.filter(
    (one) => one.code === 'HURTS_LIVE_OBJECTS' || !isAmong(baseAnswer?.warnings)(one),
  );
  const { pods, caveats } = entry;
  // A client-side apply also stores the manifest in an annotation, with every respelling.
  const isRespelt = entry.action === 'update' && !entry.changes.length && !entry.recreated;
  // A hook is created anew at each run, which is no news.
  const object: PlannedObject =
    isHook(app, manifest) && entry.action !== 'unknown' && !caveats.some(({ code }) => code === 'SKIPPED')
      ? {
          ...compared(subject, context.catalog),
          pods,
          result: entry.result,
          caveats,
          warnings: warnings.filter(({ code }) => code !== 'RECREATED'),
        }
      : { ...entry, warnings, action: isRespelt ? 'unchanged' : entry.action };
  if (!pods || !podsFail(entry)) return { object };

  const isOld = isAmong(baseAnswer?.pods?.errors);
  const doubtOf = (error: Notice): Notice | undefined => whyDoubtful(app, manifest, error, context.isModel);
  const errors = pods.errors.filter((error) => !isOld(error) && !doubtOf(error));
  const old = pods.errors.filter((error) => isOld(error) && !doubtOf(error));
  const doubts = pods.errors.flatMap((error) => doubtOf(error) ?? []);
  return {
    object: errors.length
      ? {
          ...object,
          action: object.action === 'unchanged' ? entry.action : object.action,
          pods: { ...pods, errors },
        }
      : { ...object, pods: { outcome: 'unknown', errors: [] }, caveats: [...object.caveats, ...doubts] },
    baseFault: old.length
      ? { ...emptyEntry(manifest, entry.action), result: entry.result, pods: { outcome: 'refused', errors: old } }
      : undefined,
  };
}

/** Without its CRD, a model cluster takes every version of a kind for the same. The real one may not serve the new one. */
function withVersionChange(entry: PlannedObject, subject: Subject, { isModel, catalog }: ChangeContext): PlannedObject {
  const isNewVersion = subject.former && identityOf(subject.former.object).apiVersion !== entry.apiVersion;
  if (!isModel || !isNewVersion || catalog.find(entry) || !/^(?:unchanged|update)$/.test(entry.action)) return entry;
  const version = compared(subject, catalog).changes.filter(({ path }) => path[0] === 'apiVersion');
  return { ...entry, action: 'update', changes: [...version, ...entry.changes] };
}

/** A refusal with only the errors that the change brings. If there are none, the object's changes are the manifest's. */
async function judgeRefusal(entry: PlannedObject, subject: Subject, context: ChangeContext): Promise<Judged> {
  const { app, manifest, baseAnswer } = subject;
  const doubtOf = (error: Notice): Notice | undefined => whyDoubtful(app, manifest, error, context.isModel);
  const certain = entry.errors.filter((error) => !doubtOf(error));
  const isOld = isAmong(baseAnswer?.errors);
  const [old, fresh] = [certain.filter(isOld), certain.filter((error) => !isOld(error))];
  const errors = fresh.length ? fresh : (await hiddenErrors(subject, context)).filter((error) => !doubtOf(error));
  const baseFault = old.length ? { ...emptyEntry(manifest, 'invalid', old), sensitive: entry.sensitive } : undefined;
  if (errors.length) return { object: { ...entry, errors }, baseFault };
  const object = compared(subject, context.catalog);
  if (baseFault) return { baseFault: { ...baseFault, changes: object.changes } };
  return { object: { ...object, caveats: distinct(entry.errors.flatMap((error) => doubtOf(error) ?? [])) } };
}

/** The server stops at a field that it cannot decode. These are the errors that the change brings behind such a field. */
async function hiddenErrors({ app, manifest, former }: Subject, context: ChangeContext): Promise<Notice[]> {
  if (!former || equal(former.object, manifest.object)) return [];
  const paths = undecodable(manifest.object, context.catalog).filter(
    (path) => valueAt(former.object, path) !== undefined,
  );
  if (!paths.length) return [];
  const errorsOf = async (object: JsonMap): Promise<Notice[]> => {
    const mended = withoutPaths(object, paths);
    const { objects } = await syncApp(
      withObjects(app, (one) => (one === manifest ? mended : undefined)),
      undefined,
      context,
    );
    return objects.flatMap(({ action, errors }) => (action === 'invalid' ? errors : []));
  };
  const isOld = isAmong(await errorsOf(former.object));
  return (await errorsOf(manifest.object)).filter((error) => !isOld(error));
}

function undecodable(object: JsonMap, catalog: Catalog): Path[] {
  const resource = catalog.find(identityOf(object));
  if (!resource) return [];
  const { problems, unknown } = decode(object, resource, 'request');
  return [...problems, ...unknown].map(({ path }) => path);
}

function withoutPaths(object: JsonMap, paths: readonly Path[]): JsonMap {
  return paths.reduce((rest, path) => mapAt(withValueAt(rest, path, undefined)), object);
}

/** An entry from the two manifests alone, where a plan cannot tell what the change does. */
export function compared({ manifest, former }: Pick<Subject, 'manifest' | 'former'>, catalog: Catalog): PlannedObject {
  if (!former) return emptyEntry(manifest, 'create');
  const written = [former, manifest].map(({ object }) => omit(object, 'sops'));
  const normal = written.map((object) => normalize(object, catalog));
  const [before = {}, after = {}] = normal.some(({ errors }) => errors.length)
    ? written
    : normal.map(({ object }) => object);
  const changes = changesBetween(before, after, catalog.findOrGuess(identityOf(after)).type);
  const sensitive = manifest.sensitive || former.sensitive;
  return {
    ...emptyEntry(manifest, changes.length ? 'update' : 'unchanged'),
    sensitive,
    changes: sensitive ? changes : lookInside(changes),
    ...(restartsPods(before, after, changes) && { restartsPods: true, restartCertainty: 'certain' }),
  };
}
