// Runs admission on the PersistentVolumeClaims that controllers create for a pod.
import { findNamed } from '../../../model/apiserver/admission/plugin.ts';
import type { Charge } from '../../../model/apiserver/admission/quota/plugin.ts';
import type { Outcome } from '../../../model/apiserver/requests.ts';
import { type Path, formatPath } from '../../../model/fields/path.ts';
import { identityOf } from '../../../model/object/identity.ts';
import type { JsonMap } from '../../../model/object/value.ts';
import { claimTemplatePath, claimsOf, ephemeralClaimsOf } from './children.ts';
import type { Demand } from './quotas.ts';
import { type AdmittingServer, chargesFor, create } from './requests.ts';

export interface ClaimTrial {
  readonly template: Path;
  readonly outcome: Outcome;
  readonly charges: readonly Charge[];
}

function tryClaim(workload: JsonMap, claim: JsonMap, controller: string, server: AdmittingServer): ClaimTrial {
  const outcome = create(claim, controller, server);
  return { template: claimTemplatePath(workload, claim), outcome, charges: chargesFor(outcome, server) };
}

/** The server's answer to the claim of each ephemeral volume of a workload's pod. */
export function tryEphemeralClaims(workload: JsonMap, pod: JsonMap, server: AdmittingServer): ClaimTrial[] {
  return ephemeralClaimsOf(pod).map((claim) => tryClaim(workload, claim, 'ephemeral-volume', server));
}

/** The server's answer to one claim of each template that needs any, and the quota that each pod's new claims use. */
export function tryStatefulClaims(
  set: JsonMap,
  ordinals: readonly number[],
  server: AdmittingServer,
): { readonly claims: readonly ClaimTrial[]; readonly charges: Demand['claims'] } {
  const tried = new Map<string, ClaimTrial>();
  const charges = ordinals.map((ordinal) =>
    missingClaims(set, ordinal, server).flatMap((claim) => {
      const template = formatPath(claimTemplatePath(set, claim));
      const trial = tried.get(template) ?? tryClaim(set, claim, 'statefulset', server);
      tried.set(template, trial);
      return trial.charges;
    }),
  );
  return { claims: [...tried.values()], charges };
}

function missingClaims(set: JsonMap, ordinal: number, { admission }: AdmittingServer): JsonMap[] {
  return claimsOf(set, ordinal).filter((claim) => {
    const { name, ...query } = identityOf(claim);
    return !findNamed(admission.lookup, query, name).found;
  });
}
