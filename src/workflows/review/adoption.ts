// A folder of apps that nothing in the repository applies has a root app outside git. The change may check that root in.
import { groupBy } from '../../model/object/group-by.ts';
import { formatJson } from '../../model/object/json-text.ts';
import { type App, appKey } from '../repository/app.ts';
import type { TreeFile } from '../repository/tree.ts';
import { entryOf } from './moves.ts';
import { foldersOf } from './unread.ts';

/** Renders the base from one file, as the cluster `entry`. */
type RenderFrom = (entry: string, file: TreeFile) => Promise<App[]>;

/**
 * The base, as if the head's new root apps had been applying its folders of apps. Taken for new, their objects would be
 * created or marked as theirs, and no refusal of an update would show. `adopters` has the `appKey` of each such root.
 */
export async function withAdoptingRoots(
  head: readonly App[],
  base: readonly App[],
  renderFrom: RenderFrom,
): Promise<{ apps: readonly App[]; adopters: Set<string> }> {
  const adopters = new Set<string>();
  const byName = groupBy(base, nameOf);
  let apps = base;
  for (const root of head) {
    const { definition } = root;
    const adopted = definition && isNewRoot(root, byName.get(nameOf(root)) ?? []) ? adoptedBy(root, apps, head) : [];
    if (!definition || !adopted.some((app) => app.definition)) continue;
    const read = async (): Promise<Uint8Array> => new TextEncoder().encode(formatJson(definition.object));
    const rendered = await renderFrom(entryOf(root), { type: 'file', id: '', name: definition.source.file, read });
    if (!rendered.some((app) => appKey(app) === appKey(root) && app.status === 'rendered')) continue;
    const [keys, names] = [new Set(rendered.map(appKey)), new Set(rendered.map(nameOf))];
    const replaced = new Set(adopted.filter((app) => !topOf(app).definition || names.has(nameOf(topOf(app)))));
    apps = [...apps.filter((app) => !replaced.has(app) && !keys.has(appKey(app))), ...rendered];
    adopters.add(appKey(root));
  }
  return { apps, adopters };
}

function isNewRoot(app: App, namesakes: readonly App[]): boolean {
  const isSame = (old: App): boolean => old.cluster === app.cluster || old.definedIn === app.definedIn;
  return !app.parent?.definition && !namesakes.some(isSame);
}

/** The base's apps that come from what a root reads, unless one of them reads that itself. */
function adoptedBy(root: App, base: readonly App[], head: readonly App[]): App[] {
  const folders = foldersOf(root);
  const remaining = new Set(head.filter(({ parent }) => !parent).map(appKey));
  const reads = (file = ''): boolean => file !== root.definedIn && root.inputs.has(file);
  const adopted = base.filter((app) => {
    const top = topOf(app);
    return !remaining.has(appKey(top)) && (folders.includes(entryOf(top)) || reads(top.definedIn));
  });
  const hasRoot = adopted.some((app) => app.definition && foldersOf(app).some((one) => folders.includes(one)));
  return hasRoot ? [] : adopted;
}

/** Equal for an app in any cluster. */
function nameOf(app: App): string {
  return appKey({ ...app, cluster: '' });
}

function topOf(app: App): App {
  return app.parent ? topOf(app.parent) : app;
}
