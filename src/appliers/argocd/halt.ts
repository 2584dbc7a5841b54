// How far a failing sync gets. Argo CD checks all manifests first, then runs each wave, starting with its prunes.
import type { Notice } from '../../model/errors/errors.ts';
import { label } from '../../model/object/identity.ts';
import type { JsonMap } from '../../model/object/value.ts';
import type { Halt, PruneDecision, Refused } from '../gitops/controller.ts';
import { whyUnsendable } from '../requests.ts';
import type { Application } from './application.ts';
import { hookOf, waveOf } from './hooks.ts';
import { isOn } from './sync-options.ts';

/** A live object of the Application that the manifests no longer have. Its wave counts even if it is not deleted. */
export interface Prune {
  readonly live: JsonMap;
  readonly deletes: boolean;
}

/** The client-side dry run that precedes a sync finds some of these, depending on the kind and on kubectl's version. */
const MALFORMED = ['WRONG_TYPE', 'MISSING_KEY', 'CANNOT_PATCH'];

function fails({ errors }: Refused, ...codes: string[]): boolean {
  return errors.some(({ code }) => codes.includes(code));
}

function failsBeforeFirstWave(one: Refused, app: Application): boolean {
  const { object } = one.manifest;
  const isUnknownKind = fails(one, 'NOT_SERVED') && !isOn('SkipDryRunOnMissingResource', object, app);
  const isAddedNamespace = one.identity.kind === 'Namespace' && one.manifest.source === app.namespace?.source;
  return isUnknownKind || isAddedNamespace || fails(one, 'SHARED_OBJECT') || whyUnsendable(object).length > 0;
}

/** The last wave of the Sync phase that starts, if this object fails. */
function lastWave({ manifest }: Refused): number {
  const [phase = 'Sync'] = hookOf(manifest.object)?.phases ?? [];
  return { PreSync: -Infinity, PostSync: Infinity }[phase] ?? waveOf(manifest.object);
}

/**
 * The objects pruned by the end of wave `last`. Argo CD reverses the order of the prunes' waves, and does so again
 * after each wave for the objects that are left.
 */
function prunedUpTo(last: number, prunes: readonly Prune[], app: Application): Set<JsonMap> {
  const tasks = prunes.map((prune) => ({ ...prune, wave: waveOf(prune.live) }));
  const done = new Set<JsonMap>();
  for (;;) {
    const present = tasks.filter(({ live, deletes }) => !deletes || !done.has(live));
    const waves = [...new Set(present.map(({ wave }) => wave))].sort((left, right) => left - right);
    const pending = present.filter(({ live }) => !done.has(live) && !isOn('PruneLast', live, app));
    const highest = pending.reduce((most, { wave }) => Math.max(most, wave), -Infinity);
    if (!pending.length || (waves.at(-1 - waves.indexOf(highest)) as number) > last) return done;
    for (const { live, wave } of pending) if (wave === highest) done.add(live);
  }
}

export function haltOfArgoCd(
  refused: readonly Refused[],
  prunes: readonly Prune[],
  app: Application,
): Halt | undefined {
  const early = refused.find((one) => failsBeforeFirstWave(one, app));
  const [first] = early ? [early] : refused.toSorted((left, right) => lastWave(left) - lastWave(right) || 0);
  if (!first) return undefined;
  const failure = `the sync fails on ${label(first.identity)}`;
  if (early) {
    const message = `${failure} before its first wave, so nothing is applied or pruned`;
    return { message, decision: () => ({ keptBecause: message }) };
  }
  const last = lastWave(first);
  const pruned = prunedUpTo(last, prunes, app);
  const proviso = refused.some((one) => fails(one, ...MALFORMED))
    ? ", unless Argo CD's own dry run finds the error first"
    : '';
  const caveat: Notice = { code: 'PRUNED_BEFORE_FAILURE', message: `it is pruned before ${failure}${proviso}` };
  const decision = (live: JsonMap | undefined): PruneDecision => {
    if (last === -Infinity) return { keptBecause: `${failure}, a PreSync hook, before it prunes` };
    if (!live) return { caveats: [] };
    if (last === Infinity || pruned.has(live)) return { caveats: [caveat] };
    const turn = isOn('PruneLast', live, app)
      ? 'PruneLast=true puts this prune after that'
      : 'this prune is in a later one';
    return { keptBecause: `${failure} in wave ${last}, and ${turn}` };
  };
  return { message: `${failure}, so the objects of later waves and phases are not written`, decision };
}
