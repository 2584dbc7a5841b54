// What an apply would do to a live object, found by running its client on the model.
import { type Applier, runFlow } from '../../../appliers/flow.ts';
import { type Engine, localEngine } from '../../../cluster/engine.ts';
import type { Conflict } from '../../../model/apiserver/requests.ts';
import type { Notice } from '../../../model/errors/errors.ts';
import { type FieldSet, isNone, subset } from '../../../model/fields/field-set.ts';
import { keysOf } from '../../../model/fields/fields-v1.ts';
import { type Path, formatPath, valueAt } from '../../../model/fields/path.ts';
import { claimsOf } from '../../../model/merge/claims.ts';
import { toManifest } from '../../../model/object/sensitive.ts';
import type { JsonMap } from '../../../model/object/value.ts';
import type { Catalog } from '../../../model/schema/catalog.ts';
import type { Type } from '../../../model/schema/type.ts';
import type { Change } from '../../diff/changes/changes.ts';
import { changesOf, transitionOf } from '../planned.ts';
import type { Effect, Rehearsed } from '../result.ts';
import { skipNotice } from './explain.ts';
import { hasPods, restartsPods } from './restarts.ts';

export interface Rehearsal {
  /** For a refused apply: what would change if it went through. */
  readonly changes: readonly Effect[];
  readonly conflicts: readonly Conflict[];
  readonly errors: readonly Notice[];
  readonly caveats: readonly Notice[];
  readonly restartsPods: boolean;
  readonly result?: JsonMap;
}

export async function rehearseClient(
  { object: live, catalog, model }: { readonly object: JsonMap; readonly catalog: Catalog; readonly model?: Engine },
  client: Applier,
  stated: JsonMap,
): Promise<Rehearsal> {
  const { object: manifest, skipped } = client.prepare?.(stated, live, catalog) ?? { object: stated };
  const idle = { changes: [], conflicts: [], errors: [], caveats: [], restartsPods: false };
  if (skipped) return { ...idle, caveats: [skipNotice(skipped, live)], result: live };
  const run = await runFlow(client.apply(manifest, live, catalog), live, model ?? localEngine(catalog));
  if ('reason' in run) return { ...idle, errors: [run.reason] };
  const attempt = { manifest: toManifest(manifest, { file: '', line: 0 }), live, manager: client.manager, catalog };
  const transition = transitionOf(attempt, run);
  const changes = transition ? withResets(changesOf(transition), manifest, transition.type) : [];
  const { outcome, deletion } = run;
  const recreation = deletion && {
    code: 'RECREATED' as const,
    message: `the next apply deletes the object: ${deletion.because}`,
  };
  return {
    changes,
    conflicts: outcome.status === 'conflict' ? outcome.conflicts : [],
    errors: outcome.status === 'invalid' ? outcome.errors : [],
    caveats: [...outcome.caveats, ...(recreation ? [recreation] : [])],
    restartsPods: deletion ? hasPods(live) : !!transition && restartsPods(transition.live, transition.result, changes),
    result: transition?.result,
  };
}

/** Converts a rehearsal to the form that reports have. */
export function rehearsed(rehearsal: Rehearsal): Rehearsed {
  const conflicts = rehearsal.conflicts.map(({ path, owner }): Notice => ({
    code: 'CONFLICT',
    field: formatPath(path),
    message: `is owned by ${owner.manager}`,
  }));
  // kubectl only warns if the last apply of its migration is refused, but every later apply then fails.
  const unfinished = rehearsal.caveats.filter(({ code }) => code === 'MIGRATION_UNFINISHED');
  const errors = [...conflicts, ...rehearsal.errors, ...unfinished];
  if (errors.length) return { outcome: 'refused', changes: [], restartsPods: false, errors };
  return { outcome: 'accepted', changes: rehearsal.changes, restartsPods: rehearsal.restartsPods, errors };
}

/** Marks as `reset` each changed field that the manifest does not set: its new value is the server's default. */
function withResets(changes: readonly Change[], manifest: JsonMap, type: Type): Effect[] {
  let claims: FieldSet | undefined;
  const isStated = (path: Path): boolean => {
    if (valueAt(manifest, path) !== undefined) return true;
    const index = path.findIndex((step) => typeof step === 'number');
    return !isNone(subset((claims ??= claimsOf(manifest, type)), keysOf(index < 0 ? path : path.slice(0, index))));
  };
  return changes.map((change) =>
    change.type === 'changed' && !spellingsOf(change.path).some(isStated) ? { ...change, reset: true } : change,
  );
}

/** The paths under which a manifest can state a stored field. */
export function spellingsOf(path: Path): Path[] {
  if (path[0] === 'data') return [path, path.with(0, 'stringData')];
  return path.at(-1) === 'serviceAccount' ? [path, path.with(-1, 'serviceAccountName')] : [path];
}
