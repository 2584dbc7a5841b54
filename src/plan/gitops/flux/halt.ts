// Flux builds, then applies in stages, each only once all its dry runs have passed, and prunes last.
import { groupKind, label } from '../../../manifest/identity.ts';
import { whyUnsendable } from '../../unsendable.ts';
import type { Planned } from '../../planned.ts';
import type { Halt } from '../controller.ts';
import { IGNORE_FAILS } from './drift.ts';

const BEFORE_ANY_REQUEST = ['DUPLICATE_OBJECT', 'SOPS_NOT_DECRYPTED'];
/** What is applied before each stage. */
const EARLIER = ['', ' but CRDs, Namespaces and ClusterRoles', ' but CRDs, Namespaces, ClusterRoles and classes'];

function stageOf({ object, attempt }: Planned): number {
  const isUnbuilt = whyUnsendable(attempt.manifest.object).length > 0;
  if (isUnbuilt || object.errors.some(({ code }) => BEFORE_ANY_REQUEST.includes(code))) return 0;
  if (/^(?:Namespace$|CustomResourceDefinition\.|ClusterRole\.)/.test(groupKind(object))) return 0;
  return object.kind.endsWith('Class') ? 1 : 2;
}

function passesDryRun({ object }: Planned): boolean {
  return object.errors.some(({ code }) => code === IGNORE_FAILS);
}

export function haltOfFlux(refused: readonly Planned[]): Halt | undefined {
  const [first] = refused.toSorted(
    (left, right) => stageOf(left) - stageOf(right) || Number(passesDryRun(left)) - Number(passesDryRun(right)),
  );
  if (!first) return undefined;
  const reason = `while ${label(first.object)} is refused, Flux prunes nothing`;
  const rest = passesDryRun(first) ? ' that comes after it' : EARLIER[stageOf(first)];
  return { message: `${reason}, and applies nothing${rest}`, fate: () => ({ spared: reason }) };
}
