// Finds an applier whose manifest sets the replicas of an autoscaled object.
import { has, setOf } from '../../../model/fields/field-set.ts';
import { keysOf } from '../../../model/fields/fields-v1.ts';
import { valueAt } from '../../../model/fields/path.ts';
import type { JsonMap } from '../../../model/object/value.ts';
import { handOverFixes } from '../advice/advice.ts';
import { forcesConflicts } from '../advice/appliers.ts';
import { type AuditedObject, type Problem, names } from './case.ts';

/** The autoscaler of an object. */
export interface Scaler {
  readonly name: string;
  readonly replicasPath: readonly string[];
}

/** The autoscaler in the object's managedFields, for when no HorizontalPodAutoscaler is known to target it. */
export function scalerAmong({ holders }: AuditedObject): Scaler | undefined {
  const found = holders.find(({ category, subresource }) => category === 'autoscaler' && subresource === 'scale');
  return found && { name: found.manager, replicasPath: ['spec', 'replicas'] };
}

/** Returns `unseen` if only the manifest could tell, since an applier loses the replicas once they are scaled. */
export function fightOf(
  audited: AuditedObject,
  { name, replicasPath }: Scaler,
  earlier: readonly Problem[],
  manifest?: JsonMap,
): Problem | 'unseen' | undefined {
  const { mainApplier } = audited;
  const keys = keysOf(replicasPath);
  const fight = { code: 'AUTOSCALER_FIGHT', involved: [mainApplier], fields: setOf([keys]) } as const;
  if (audited.isReplaced) {
    const message = `each sync of Argo CD replaces the object, and so resets the replicas that ${name} scales, even if the manifest lacks them`;
    const text = 'Take Replace=true out of the sync options, and keep the replicas out of the manifest.';
    return {
      ...fight,
      severity: 'error',
      message,
      fixes: [{ steps: [{ text, sets: 'argocd-no-replace', drops: [replicasPath] }] }],
    };
  }
  const merged = earlier.flatMap(({ involved }) => involved).filter((one) => has(one.fields, keys));
  // A server-side apply does not depend on the last manifest, so only the next one counts.
  const isServerSide = mainApplier.method === 'server-side';
  const known = (isServerSide ? [manifest ?? audited.recorded()] : [audited.recorded(), manifest]).filter(
    (one) => one !== undefined,
  );
  const stated = known.some((one) => valueAt(one, replicasPath) !== undefined);
  // A client-side applier also owns the default replicas, which matters only once the earlier fixes have migrated it.
  const isMigrated = earlier.length > 0 && audited.to !== mainApplier.manager;
  const owns = has(mainApplier.fields, keys) && (isServerSide || !known.length || isMigrated);
  const isHeld = audited.holders.some((one) => one !== mainApplier && has(one.fields, keys));
  if (!stated && !owns && !merged.length) return !known.length && isHeld ? 'unseen' : undefined;

  const sure = { ...fight, severity: audited.skipSetting ? 'warning' : 'error' } as const;
  const fixes = handOverFixes(audited, mainApplier, [replicasPath]);
  if (stated || (isServerSide && owns && !known.length)) {
    const sets = `${mainApplier.manager} sets the replicas that ${name} scales: an apply`;
    const forces = forcesConflicts(mainApplier);
    if (!isServerSide || owns || merged.length) {
      const message = `${sets} resets them${forces ? '' : ' or conflicts'}, and dropping them resets them to 1`;
      return { ...sure, message, fixes };
    }
    const text = `Drop it from the manifest. ${mainApplier.manager} no longer owns it.`;
    const dropIt = { steps: [{ text, drops: [replicasPath] }], keeps: [replicasPath] };
    return {
      ...sure,
      message: `${sets} ${isHeld && !forces ? 'conflicts' : 'resets them'}`,
      fixes: [dropIt, ...fixes],
    };
  }
  if (isServerSide && owns && !isHeld) {
    // This is only a warning, since the replicas may be 1 already, and the object's metadata does not show that.
    const message = `${mainApplier.manager} still owns the replicas that ${name} scales, and its manifest lacks them: the next apply resets them to 1`;
    const commands = fixes.map((fix) => ({ ...fix, steps: fix.steps.filter(({ command }) => command) }));
    return { ...fight, severity: 'warning', message, fixes: commands };
  }
  const message = `${names([...(owns ? [mainApplier] : []), ...merged])} owns the replicas that ${name} scales, so an apply may reset them`;
  return { ...fight, severity: 'warning', message, fixes };
}
