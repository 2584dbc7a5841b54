// Flux builds, then applies in stages, and prunes last. It applies a stage only if all the stage's dry runs pass.
import { label } from '../../model/object/identity.ts';
import type { Halt, Refused } from '../gitops/controller.ts';
import { whyUnsendable } from '../unsendable.ts';
import { IGNORE_FAILS } from './drift.ts';
import { stageOf } from './order.ts';

const BEFORE_ANY_REQUEST = ['DUPLICATE_OBJECT', 'SOPS_NOT_DECRYPTED'];
/** What is applied before each stage. */
const EARLIER = ['', ' but CRDs, Namespaces and ClusterRoles', ' but CRDs, Namespaces, ClusterRoles and classes'];

function failingStage({ manifest, identity, errors }: Refused): number {
  const isUnbuilt = whyUnsendable(manifest.object).length > 0;
  if (isUnbuilt || errors.some(({ code }) => BEFORE_ANY_REQUEST.includes(code))) return 0;
  return stageOf(identity);
}

function passesDryRun({ errors }: Refused): boolean {
  return errors.some(({ code }) => code === IGNORE_FAILS);
}

export function haltOfFlux(refused: readonly Refused[]): Halt | undefined {
  const [first] = refused.toSorted(
    (left, right) =>
      failingStage(left) - failingStage(right) || Number(passesDryRun(left)) - Number(passesDryRun(right)),
  );
  if (!first) return undefined;
  const reason = `while ${label(first.identity)} is refused, Flux prunes nothing`;
  const rest = passesDryRun(first) ? ' that comes after it' : EARLIER[failingStage(first)];
  return { message: `${reason}, and applies nothing${rest}`, decision: () => ({ keptBecause: reason }) };
}
