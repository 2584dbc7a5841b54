// Renders both revisions, and tells which apps the change reaches.
import { type Notice, FieldwiseError } from '../../model/errors/errors.ts';
import { equal } from '../../model/object/value.ts';
import { type App, type AppName, appKey, hasRead } from '../repository/app.ts';
import type { OpenRepository, RenderSettings } from '../repository/host.ts';
import { type RenderRequest, renderRepository } from '../repository/render.ts';
import { type Tree, type TreeFile, isWithin } from '../repository/tree.ts';
import type { Attempts } from '../repository/walk.ts';
import { withAdoptingRoots } from './adoption.ts';
import { ciphertextWarnings } from './ciphertexts.ts';
import { elsewhereTest } from './elsewhere.ts';
import { hiddenIn, withoutStrays } from './hidden.ts';
import { findRenames, inClustersOf, renameWarnings, withEntryApps } from './moves.ts';
import { type Need, newNeeds } from './needs.ts';
import { noticeOfApp } from './result.ts';
import type { Revisions } from './revisions.ts';
import { findUnread, foldersOf } from './unread.ts';

/** One app in the base and in the head. It is in at least one. */
export interface Pair extends AppName {
  readonly before?: App;
  readonly after?: App;
  readonly reached: boolean;
  readonly files: readonly string[];
  /** Set for a root app that is new to the repository. `before` is then its render of the base's files. */
  readonly isAdopter: boolean;
  /** Why it is unknown though it is rendered: a cycle, or some of `files` that could not be followed. */
  readonly gaps: readonly Notice[];
  readonly warnings: readonly Notice[];
  /** What it needs, and no app defines since this change. */
  readonly needs: readonly Need[];
}

/** The apps of the head, each after its parent, and then those that only the base has. */
export async function renderPairs(
  opened: OpenRepository,
  revisions: Revisions,
  cluster: Pick<RenderSettings, 'kubeVersion' | 'apis'>,
): Promise<{ pairs: Pair[]; caveats: Notice[] }> {
  const { changed } = revisions;
  // A chart that the change does not reach may still hold CRDs, policies or the definitions of other apps.
  const wantsChart = (): boolean => changed.size > 0;
  const defaultBranches = async (): Promise<string[]> => [
    ...(await opened.repository.defaultBranches()),
    ...(await revisions.targetBranches()),
  ];
  const files = new Map<string, TreeFile>();
  const settingsFor = (tree: Tree): RenderSettings => ({ ...opened.settingsFor(tree), ...cluster });
  const render = (tree: Tree, more: Partial<RenderRequest>): Promise<App[]> =>
    renderRepository({
      ...opened,
      repository: { ...opened.repository, defaultBranches },
      tree,
      settings: settingsFor(tree),
      files,
      reportsCycles: true,
      wantsChart,
      ...more,
    });
  const attempts: Attempts = new Map();
  const wholeHead = await render(revisions.head, { record: attempts, changed: [...changed] });
  const caveats: Notice[] = [];
  const rendered = !changed.size
    ? wholeHead
    : await render(revisions.base, { reuse: reusable(attempts, wholeHead, revisions) }).catch((error: unknown) => {
        if (!(error instanceof FieldwiseError) || error.code !== 'APP_CYCLE') throw error;
        caveats.push({
          code: 'BASE_UNKNOWN',
          message: `every app is taken to be new, since in the base ${error.message}`,
        });
        return [];
      });

  const renames = await findRenames(wholeHead, rendered, revisions);
  const { apps: wholeBase, adopters } = await withAdoptingRoots(
    wholeHead,
    inClustersOf(wholeHead, rendered, renames),
    (entry, file) =>
      render(revisions.base, {
        paths: [],
        files: new Map(),
        settings: { ...settingsFor(revisions.base), entries: new Map([[entry, file]]) },
      }),
  );
  const comparable = (apps: readonly App[], other: readonly App[]): App[] =>
    withEntryApps(withoutStrays(apps, other), other);
  const [head, base] = [comparable(wholeHead, wholeBase), comparable(wholeBase, wholeHead)];
  const isPartial =
    (opened.paths.length > 0 && !opened.paths.includes('')) || !!opened.settingsFor(revisions.head).entries?.size;
  const unread = findUnread([...head, ...base], revisions, isPartial);
  const [befores, afters] = [byKey(base), byKey(head)];
  const hidden = hiddenIn(head, base);
  const isElsewhere = elsewhereTest(head, opened.repository.urls);
  const mayRead = (app: App): boolean => app.status === 'unknown' && !isElsewhere(app);
  const needsOf = newNeeds([...head, ...hidden], base);
  const pairs = new Map<string, Pair>();
  for (const app of [...head, ...base.filter((one) => !afters.has(appKey(one)) && !hidden.has(one))]) {
    const [before, after] = [befores.get(appKey(app)), afters.get(appKey(app))];
    const gap = after && (await unread.behindGap(after));
    const behind = after && mayRead(after) ? await unread.behindFailure(after) : (gap?.files ?? []);
    const ofSides = [before, after].flatMap((one) => (one ? changedInputs(one, changed, mayRead(one)) : []));
    const own = [...new Set([...behind, ...ofSides])];
    const isRedefined = !equal(before?.definition?.object, after?.definition?.object);
    // The files of a parent reach the app through a patch, or by naming it. The app's own say more, if it has any.
    const ofParent = (): readonly string[] | undefined =>
      app.parent
        ? pairs.get(appKey(app.parent))?.files
        : [...changed].filter((path) => [before, after].some((one) => one?.entryInputs?.has(path)));
    const inherited = isRedefined && !own.length ? ofParent() : undefined;
    const isUnknown = before?.status === 'unknown' || after?.status === 'unknown';
    const warnings = before && after ? [...renameWarnings(after, renames), ...ciphertextWarnings(before, after)] : [];
    const isAdopter = adopters.has(appKey(app));
    const cycles = after?.cycle ? [noticeOfApp(after.cycle)] : [];
    const needs = after ? needsOf(after) : [];
    const reached =
      isAdopter ||
      warnings.length + cycles.length + needs.length > 0 ||
      !equal(before?.fingerprint, after?.fingerprint) ||
      ((isUnknown || behind.length > 0) && own.some((path) => !isDefinedIn(app, path)));
    const { cluster, kind, namespace, name } = app;
    pairs.set(appKey(app), {
      cluster,
      kind,
      namespace,
      name,
      before,
      after,
      reached,
      files: reached ? (inherited ?? own).toSorted() : [],
      isAdopter,
      gaps: [...cycles, ...(gap?.errors ?? [])],
      warnings,
      needs,
    });
  }
  const explained = new Set([...pairs.values()].flatMap(({ files }) => files));
  return { pairs: [...pairs.values()], caveats: [...caveats, ...(await unread.caveats(explained))] };
}

function byKey(apps: readonly App[]): Map<string, App> {
  return new Map(apps.map((app) => [appKey(app), app]));
}

/** An app that failed may have stopped before it read all the files in its folders. */
function changedInputs(app: App, changed: ReadonlySet<string>, hasStopped: boolean): string[] {
  const unread = (hasStopped ? foldersOf(app) : []).flatMap((folder) =>
    [...changed].filter((path) => isWithin(path, folder)),
  );
  return [...[...app.inputs.keys()].filter((path) => changed.has(path)), ...unread];
}

/** Whether a file counts only for holding the app's definition, or an object that it looks up, beside other objects. */
function isDefinedIn(app: App, path: string): boolean {
  return hasRead(app, path) && !foldersOf(app).some((folder) => isWithin(path, folder));
}

/** The renders of the head that hold for the base. A render does not record the folders that it lists. */
function reusable(attempts: Attempts, head: readonly App[], { changed, onlyEdits }: Revisions): Attempts {
  const paths = [...changed];
  // The definitions at an entry point decide which source is the repository itself.
  const editsEntry = head.some(
    ({ parent, definition }) => !parent?.definition && paths.some((path) => definition?.source.file.endsWith(path)),
  );
  if (!onlyEdits || editsEntry) return new Map();
  return new Map(
    [...attempts].filter(
      ([, { definition, attempt }]) =>
        // A generator also searches files for what they may not have.
        definition.object['kind'] !== 'ApplicationSet' && ![...attempt.inputs.keys()].some((path) => changed.has(path)),
    ),
  );
}
