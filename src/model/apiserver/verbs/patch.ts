import { applyMergePatch } from '../../merge/merge-patch.ts';
import { applyStrategicPatch } from '../../merge/strategic/apply.ts';
import { PatchError } from '../../merge/strategic/directives.ts';
import type { JsonMap } from '../../object/value.ts';
import { type Context, refuse } from '../context.ts';
import type { Outcome, Patch } from '../requests.ts';
import { put } from './update.ts';

/** Applies a patch to the live object, and writes the result like a replace. */
export function patch(request: Patch, live: JsonMap, context: Context): Outcome {
  const { resource } = context;
  if (request.type === 'merge')
    return put({ ...request, object: applyMergePatch(live, request.patch) as JsonMap }, context);
  const cannot = (message: string): Outcome =>
    refuse([{ code: 'CANNOT_PATCH', path: [], message: `the patch does not fit: ${message}` }]);
  if (resource.origin !== 'built-in') return cannot('a custom resource takes no strategic merge patch');
  try {
    return put({ ...request, object: applyStrategicPatch(live, request.patch, resource.type) }, context);
  } catch (error) {
    if (error instanceof PatchError) return cannot(error.message);
    throw error;
  }
}
