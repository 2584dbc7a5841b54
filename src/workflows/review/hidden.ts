// What a failed render in one revision hides, and what only seems to stand on its own in one revision.
import { type App, appKey, filesRead, readersAmong } from '../repository/app.ts';
import { buildersAmong } from '../repository/strays.ts';
import { isWithin } from '../repository/tree.ts';

/** The apps that `other` lacks only because their parent or their file cannot be rendered there. */
export function hiddenIn(other: readonly App[], apps: readonly App[]): Set<App> {
  const others = new Map(other.map((app) => [appKey(app), app]));
  const failedEntriesOf = readersAmong(other.filter(({ status, definition }) => status === 'unknown' && !definition));
  const isHidden = (app: App): boolean => {
    const { kind, inputs, parent, definedIn = '' } = app;
    if (others.has(appKey(app))) return false;
    const files = kind === 'Directory' ? [...inputs.keys()] : [definedIn];
    if (files.some((file) => failedEntriesOf(file).length)) return true;
    return !!parent && (others.get(appKey(parent))?.status === 'unknown' || isHidden(parent));
  };
  return new Set(apps.filter(isHidden));
}

/**
 * Leaves out the entry points that `other` lacks, and that are such only because the app that reads them is hidden, or
 * because only `other` includes them. They would seem to be added or removed, with all their apps.
 */
export function withoutStrays(apps: readonly App[], other: readonly App[]): readonly App[] {
  const read = filesRead([...hiddenIn(apps, other)]);
  const known = new Set(other.map(appKey));
  const buildersOf = buildersAmong(other);
  const isIncluded = ({ name, cluster }: App): boolean => buildersOf(name).some((one) => one.cluster !== cluster);
  const isStray = (app: App): boolean => {
    const { parent, entry, definition, definedIn = '', inputs, name, status } = app;
    if (known.has(appKey(app))) return false;
    if (parent) return isStray(parent);
    if (definition) return read.has(definedIn) || (!!entry && isIncluded(entry));
    return (
      isIncluded(app) ||
      (status !== 'unknown' && [...inputs.keys()].some((file) => isWithin(file, name) && read.has(file)))
    );
  };
  return apps.filter((app) => !isStray(app));
}
