// Flux builds, then applies in stages, each only once all its dry runs have passed, and prunes last.
import { groupKind, label } from '../../model/object/identity.ts';
import type { Halt, Refused } from '../gitops/controller.ts';
import { whyUnsendable } from '../unsendable.ts';
import { IGNORE_FAILS } from './drift.ts';

const BEFORE_ANY_REQUEST = ['DUPLICATE_OBJECT', 'SOPS_NOT_DECRYPTED'];
/** What is applied before each stage. */
const EARLIER = ['', ' but CRDs, Namespaces and ClusterRoles', ' but CRDs, Namespaces, ClusterRoles and classes'];

function stageOf({ manifest, identity, errors }: Refused): number {
  const isUnbuilt = whyUnsendable(manifest.object).length > 0;
  if (isUnbuilt || errors.some(({ code }) => BEFORE_ANY_REQUEST.includes(code))) return 0;
  if (/^(?:Namespace$|CustomResourceDefinition\.|ClusterRole\.)/.test(groupKind(identity))) return 0;
  return identity.kind.endsWith('Class') ? 1 : 2;
}

function passesDryRun({ errors }: Refused): boolean {
  return errors.some(({ code }) => code === IGNORE_FAILS);
}

export function haltOfFlux(refused: readonly Refused[]): Halt | undefined {
  const [first] = refused.toSorted(
    (left, right) => stageOf(left) - stageOf(right) || Number(passesDryRun(left)) - Number(passesDryRun(right)),
  );
  if (!first) return undefined;
  const reason = `while ${label(first.identity)} is refused, Flux prunes nothing`;
  const rest = passesDryRun(first) ? ' that comes after it' : EARLIER[stageOf(first)];
  return { message: `${reason}, and applies nothing${rest}`, fate: () => ({ spared: reason }) };
}
