// One object's findings. Its metadata shows the problems; the whole object is read only to rehearse their fixes.
import { isHelm } from '../../../appliers/managers/roles.ts';
import type { Found } from '../../../cluster/live-state.ts';
import { inNamespace } from '../../../cluster/placement.ts';
import type { ClusterState, Schemas } from '../../../cluster/state.ts';
import { normalize } from '../../../model/apiserver/normalize.ts';
import type { Notice } from '../../../model/errors/errors.ts';
import { type FieldSet, NONE, isNone, leaves, setOf, subset } from '../../../model/fields/field-set.ts';
import { claimsOf } from '../../../model/merge/claims.ts';
import { identityOf } from '../../../model/object/identity.ts';
import { isSensitive } from '../../../model/object/sensitive.ts';
import type { JsonMap } from '../../../model/object/value.ts';
import type { KindName } from '../../../model/schema/resource.ts';
import { isMasked, withPlaceholders } from '../../snapshot/masks.ts';
import { noFixCaveat, rehearseFixes, scenarioOf } from '../advice/rehearse.ts';
import { setWhere, trace } from '../subject/origins.ts';
import { type OwnershipContext, type Subject, subjectOf } from '../subject/subject.ts';
import type { Finding } from './case.ts';
import { type Context, type Examined, examine } from './findings.ts';
import { appClientReader, ignoredFields } from './ignored.ts';

interface Inspected {
  readonly findings: readonly Finding[];
  readonly needsManifest: boolean;
}

/** An object whose metadata shows a problem, or cannot rule one out. */
export interface Suspect {
  readonly listed: JsonMap;
  readonly first: Examined;
  readonly ownership: OwnershipContext;
  readonly context: Context;
  readonly unrecorded: FieldSet;
}

type Screen = (
  listed: JsonMap,
  ownership: Omit<OwnershipContext, 'catalog'>,
  context: Context,
) => Promise<{ readonly needsManifest: boolean; readonly suspect?: Suspect }>;

/** Returns a function that screens one listed object, which may have only metadata. It reads each schema once. */
export function screener(clusterState: ClusterState): Screen {
  const schemas = new Map<string, Promise<Schemas>>();
  const schemasOf = ({ apiVersion, kind }: KindName): Promise<Schemas> => {
    const key = `${apiVersion} ${kind}`;
    const found = schemas.get(key) ?? clusterState.schemasFor([{ apiVersion, kind }]);
    schemas.set(key, found);
    return found;
  };
  const clientOf = appClientReader(clusterState);
  return async (listed, known, context) => {
    const first = examine(listed, known, context);
    const { findings, needsManifest, mainApplier } = first;
    const appClient =
      mainApplier && (findings.length || needsManifest) ? await clientOf(listed, mainApplier) : undefined;
    const isClientSideHelm = known.release?.method === 'csa';
    const mayMatter = findings.length > 0 || !!appClient?.ignored?.(listed);
    if (!mayMatter && !isClientSideHelm) return { needsManifest };
    const { catalog } = await schemasOf(identityOf(listed));
    const ownership = { ...known, appClient, catalog };
    const unrecorded = isClientSideHelm ? notInRelease(subjectOf(listed, ownership)) : NONE;
    if (!mayMatter && isNone(unrecorded)) return { needsManifest };
    return { needsManifest, suspect: { listed, first, ownership, context, unrecorded } };
  };
}

/** The findings of a suspect, with their fixes rehearsed on the whole object. */
export async function inspect(
  { listed, first, ownership, context, unrecorded }: Suspect,
  found: Found | undefined,
  clusterState: ClusterState,
): Promise<Inspected> {
  if (found?.status !== 'found') {
    const why = found?.status === 'unknown' ? found.reason.message : 'the object was deleted in the meantime';
    const caveat: Notice = { code: 'NO_FIX', message: `no fix is offered, since none can be rehearsed: ${why}` };
    return { ...first, findings: first.findings.map((one) => finished(one, [], [caveat], isSensitive(listed))) };
  }
  const masked = isMasked(found.object, clusterState);
  const subject = subjectOf(masked ? withPlaceholders(found.object) : found.object, ownership);
  const notInManifest = isNone(unrecorded)
    ? NONE
    : setWhere(trace(subject), ({ keys, isDefault }) => !isDefault && !isNone(subset(unrecorded, keys)));
  const ignored = ignoredFields(subject);
  const {
    findings: drafts,
    needsManifest,
    mainApplier,
  } = examine(subject.object, ownership, {
    ...context,
    notInManifest,
    ignored,
  });
  if (!mainApplier) return { findings: [], needsManifest };

  // A real manifest's values would all differ from the placeholders.
  const given = masked ? undefined : context.manifest;
  const placed = given && inNamespace(given, subject.identity.namespace);
  let scenario = scenarioOf(subject, mainApplier, placed);
  const findings: Finding[] = [];
  for (const draft of drafts) {
    const tried = await rehearseFixes(draft.fixes, scenario);
    if ('after' in tried) scenario = tried.after;
    const caveats = 'reason' in tried ? [noFixCaveat(tried.reason)] : [];
    findings.push(finished(draft, tried.steps, caveats, isSensitive(subject.object)));
  }
  return { findings, needsManifest };
}

function finished(
  { fixes: _fixes, ...draft }: Examined['findings'][number],
  steps: Finding['steps'],
  caveats: readonly Notice[],
  sensitive: boolean,
): Finding {
  return { ...draft, steps, caveats: [...draft.caveats, ...caveats], sensitive };
}

/** The fields that Helm owns, and that are neither in its release's manifest nor defaults. */
function notInRelease({ release, holders, catalog, type }: Subject): FieldSet {
  if (!release) return NONE;
  const stated = claimsOf(normalize(release.manifest, catalog).object, type);
  const owned = holders.filter((one) => one.method && isHelm(one)).flatMap(({ fields }) => leaves(fields));
  return setOf(owned.filter((keys) => isNone(subset(stated, keys))));
}
