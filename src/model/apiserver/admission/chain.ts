import type { Notice } from '../../errors/errors.ts';
import type { JsonMap } from '../../object/value.ts';
import type { Context } from '../context.ts';
import { namespaceLifecycle } from './namespace-lifecycle.ts';
import type { AdmissionContext, Plugin } from './plugin.ts';

/** The plugins that are on by default, in the server's order. */
const PLUGINS: readonly Plugin[] = [namespaceLifecycle];

/** What the plugins of one phase have decided together. */
export interface Decisions {
  readonly object: JsonMap;
  readonly errors: readonly Notice[];
  readonly warnings: readonly Notice[];
  readonly caveats: readonly Notice[];
  readonly alsoStored: readonly JsonMap[];
}

/** Runs the plugins of one phase in order, up to the first that refuses the object. */
export function runAdmission(phase: 'mutate' | 'validate', object: JsonMap, context: Context): Decisions {
  let all: Decisions = { object, errors: [], warnings: [], caveats: [], alsoStored: [] };
  if (!hasAdmission(context)) return all;
  for (const plugin of PLUGINS) {
    const decision = plugin[phase]?.(all.object, context);
    if (!decision) continue;
    all = {
      object: decision.object ?? all.object,
      errors: decision.errors ?? [],
      warnings: [...all.warnings, ...(decision.warnings ?? [])],
      caveats: [...all.caveats, ...(decision.caveats ?? [])],
      alsoStored: [...all.alsoStored, ...(decision.alsoStored ?? [])],
    };
    if (all.errors.length) break;
  }
  return all;
}

function hasAdmission(context: Context): context is AdmissionContext {
  return context.admission !== undefined;
}
