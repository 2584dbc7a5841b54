// An applier whose manifest sets the replicas that an autoscaler scales.
import { has, setOf } from '../../../model/fields/field-set.ts';
import { keysOf } from '../../../model/fields/fields-v1.ts';
import { valueAt } from '../../../model/fields/path.ts';
import type { JsonMap } from '../../../model/object/value.ts';
import { handOverFixes } from '../advice.ts';
import { forcesConflicts } from '../policy.ts';
import { type Case, type Problem, names } from './case.ts';

/** What scales an object. */
export interface Scaler {
  readonly name: string;
  readonly replicasPath: readonly string[];
}

/** The scaler that has left its mark on the object, for when no autoscaler is known to name it. */
export function scalerAmong({ holders }: Case): Scaler | undefined {
  const found = holders.find(({ category, subresource }) => category === 'autoscaler' && subresource === 'scale');
  return found && { name: found.manager, replicasPath: ['spec', 'replicas'] };
}

/** `unseen` when only the manifest could tell: an applier loses its claim to the replicas once they are scaled. */
export function fightOf(
  here: Case,
  { name, replicasPath }: Scaler,
  earlier: readonly Problem[],
  manifest?: JsonMap,
): Problem | 'unseen' | undefined {
  const { keeper } = here;
  const keys = keysOf(replicasPath);
  const fight = { code: 'AUTOSCALER_FIGHT', culprits: [keeper], fields: setOf([keys]) } as const;
  if (here.isReplaced) {
    const message = `each sync of Argo CD replaces the object, and so resets the replicas that ${name} scales, even if the manifest lacks them`;
    const text = 'Take Replace=true out of the sync options, and keep the replicas out of the manifest.';
    return {
      ...fight,
      severity: 'error',
      message,
      fixes: [{ steps: [{ text, sets: 'argocd-no-replace', drops: [replicasPath] }] }],
    };
  }
  const merged = earlier.flatMap(({ culprits }) => culprits).filter((one) => has(one.fields, keys));
  // A server-side apply does not depend on the last manifest, so the next one counts alone.
  const isServerSide = keeper.method === 'server-side';
  const known = (isServerSide ? [manifest ?? here.recorded()] : [here.recorded(), manifest]).filter(
    (one) => one !== undefined,
  );
  const stated = known.some((one) => valueAt(one, replicasPath) !== undefined);
  // A client-side applier owns the default too, which matters only once the earlier fixes have migrated it.
  const isMigrated = earlier.length > 0 && here.to !== keeper.manager;
  const owns = has(keeper.fields, keys) && (isServerSide || !known.length || isMigrated);
  const isHeld = here.holders.some((one) => one !== keeper && has(one.fields, keys));
  if (!stated && !owns && !merged.length) return !known.length && isHeld ? 'unseen' : undefined;

  const sure = { ...fight, severity: here.pause ? 'warning' : 'error' } as const;
  const fixes = handOverFixes(here, keeper, [replicasPath]);
  if (stated || (isServerSide && owns && !known.length)) {
    const sets = `${keeper.manager} sets the replicas that ${name} scales: an apply`;
    const forces = forcesConflicts(keeper);
    if (!isServerSide || owns || merged.length) {
      const message = `${sets} resets them${forces ? '' : ' or conflicts'}, and dropping them resets them to 1`;
      return { ...sure, message, fixes };
    }
    const text = `Drop it from the manifest. ${keeper.manager} no longer owns it.`;
    const dropIt = { steps: [{ text, drops: [replicasPath] }], keeps: [replicasPath] };
    return {
      ...sure,
      message: `${sets} ${isHeld && !forces ? 'conflicts' : 'resets them'}`,
      fixes: [dropIt, ...fixes],
    };
  }
  if (isServerSide && owns && !isHeld) {
    // They may be at 1 already, which an object's metadata does not tell.
    const message = `${keeper.manager} still owns the replicas that ${name} scales, and its manifest lacks them: the next apply resets them to 1`;
    const commands = fixes.map((fix) => ({ ...fix, steps: fix.steps.filter(({ command }) => command) }));
    return { ...fight, severity: 'warning', message, fixes: commands };
  }
  const message = `${names([...(owns ? [keeper] : []), ...merged])} owns the replicas that ${name} scales, so an apply may reset them`;
  return { ...fight, severity: 'warning', message, fixes };
}
