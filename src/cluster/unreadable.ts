// A gap is a kind that could not be read. A command reports it and exits 2, unless `--allow-unreadable` accepts it.
import { type Notice, FieldwiseError } from '../model/errors/errors.ts';
import { groupBy } from '../model/object/group-by.ts';
import { type Identity, groupKind, groupOf } from '../model/object/identity.ts';
import type { JsonMap } from '../model/object/value.ts';
import { type Gap, type ListQuery, type LiveState, listAll } from './live-state.ts';
import type { ClusterState } from './state.ts';

const OPEN_GAP = 'KIND_UNREADABLE';
export const ALLOWED_GAP = 'UNREADABLE_ALLOWED';
/** The codes that mean a gap. Transient errors are not among them, since a failed dry run has those codes too. */
const NOT_READ = /^(?:CLUSTER_FORBIDDEN|CLUSTER_API_UNAVAILABLE|UNREADABLE|OUT_OF_SCOPE|MASKED_VALUES)$/;
/** The metrics APIs hold no stored objects, and their servers are often down. */
const METRICS_API = /(?:^|\.)metrics\.k8s\.io(?:\/|$)/;

/** Marks the kinds of `--allow-unreadable` as accepted gaps. Each word may be a comma-separated list. */
export function withAllowedGaps(clusterState: ClusterState, words: readonly string[] = []): ClusterState {
  const allowedGaps = words.flatMap((word) => word.split(',')).map((name) => name.trim().toLowerCase());
  return { ...clusterState, live: { ...clusterState.live, allowedGaps } };
}

/** `kind` is such as `Ingress.networking.k8s.io`, or the apiVersion of an API that is down. */
export function isAllowed({ allowedGaps = [] }: LiveState, kind: string): boolean {
  return ['all', ...spellingsOf(kind.toLowerCase())].some((name) => allowedGaps.includes(name));
}

function spellingsOf(kind: string): string[] {
  if (kind.includes('/')) return [kind, groupOf(kind)];
  const [name = ''] = kind.split('.');
  const group = kind.slice(name.length);
  return [name, `${name}s`, `${name}es`, name.replace(/y$/, 'ies')].flatMap((one) => [one, one + group]);
}

/** The gaps that the live state knows of before anything is listed. */
export async function knownGaps(live: LiveState, namespace?: string): Promise<Gap[]> {
  return ((await live.gaps?.(namespace)) ?? []).filter(({ kind }) => !METRICS_API.test(kind));
}

/** The objects that the queries find, and the gaps. With `everything`, the gaps in all other kinds count too. */
export async function listReadable(
  live: LiveState,
  queries: readonly ListQuery[],
  { namespace, everything }: { readonly namespace?: string; readonly everything?: boolean },
): Promise<{ readonly objects: JsonMap[]; readonly gaps: Gap[] }> {
  const asked = new Set(queries.map(groupKind));
  const gaps = (await knownGaps(live, namespace)).filter(({ kind }) => everything || asked.has(kind));
  const list = (query: ListQuery): Promise<JsonMap[]> =>
    listAll(live, query).catch((error: unknown) => {
      if (!(error instanceof FieldwiseError) || !NOT_READ.test(error.code)) throw error;
      gaps.push({ kind: groupKind(query), code: error.code, message: error.message });
      return [];
    });
  return { objects: (await Promise.all(queries.map(list))).flat(), gaps };
}

function kindsOf(gaps: readonly Gap[]): string[] {
  return [...new Set(gaps.map(({ kind }) => kind))].sort();
}

function describe(gaps: readonly Gap[]): string {
  const kinds = kindsOf(gaps);
  const first = gaps.find(({ kind }) => kind === kinds[0]);
  return `could not read ${kinds.join(', ')} (${kinds.length > 1 ? 'the first: ' : ''}${first?.message})`;
}

export function allowHint(gaps: readonly Gap[]): string {
  const kinds = kindsOf(gaps);
  return kinds.length > 3
    ? 'To accept the gaps, add --allow-unreadable KIND for each, or --allow-unreadable all'
    : `To accept the gap, add --allow-unreadable ${kinds.join(',')}`;
}

/** For a report that is printed in spite of its gaps: one caveat for those that are accepted, and one for the rest. */
export function gapCaveats(live: LiveState, gaps: readonly Gap[]): Notice[] {
  return [...groupBy(gaps, ({ kind }) => (isAllowed(live, kind) ? ALLOWED_GAP : OPEN_GAP))].map(([code, some]) => ({
    code,
    message: `${describe(some)}. ${code === OPEN_GAP ? allowHint(some) : '--allow-unreadable accepts that'}`,
  }));
}

/** Adds a caveat for the gaps to a cluster state. Throws unless all of them are accepted. */
export function acceptGaps(clusterState: ClusterState, gaps: readonly Gap[]): ClusterState {
  const open = gaps.filter(({ kind }) => !isAllowed(clusterState.live, kind));
  if (open[0]) throw new FieldwiseError(open[0].code, describe(open), { hint: allowHint(open) });
  return { ...clusterState, caveats: [...(clusterState.caveats ?? []), ...gapCaveats(clusterState.live, gaps)] };
}

export function hasOpenGap(caveats: readonly Notice[]): boolean {
  return caveats.some(({ code }) => code === OPEN_GAP);
}

interface PlanEntry extends Identity {
  readonly action: string;
  readonly errors: readonly Notice[];
  readonly caveats: readonly Notice[];
}

/** Adds a caveat to a plan's entry that is `unknown` only because of an accepted gap. */
export function markAllowed<T extends PlanEntry>(entry: T, live: LiveState): T {
  if (entry.action !== 'unknown' || ![groupKind(entry), entry.apiVersion].some((name) => isAllowed(live, name)))
    return entry;
  if (!entry.errors.length || !entry.errors.every(({ code }) => NOT_READ.test(code))) return entry;
  const caveat = { code: ALLOWED_GAP, message: '--allow-unreadable accepts that it could not be read' };
  return { ...entry, caveats: [...entry.caveats, caveat] };
}

/** Whether an entry is `unknown` for a reason that the user has not accepted, so that the plan exits 2. */
export function leavesUndecided({ action, caveats }: PlanEntry): boolean {
  return action === 'unknown' && !caveats.some(({ code }) => code === ALLOWED_GAP);
}
