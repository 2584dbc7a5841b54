// One object's findings. Its metadata shows the problems; the whole object is read only to rehearse their fixes.
import { isHelm } from '../../../appliers/managers/roles.ts';
import type { ClusterState, Schemas } from '../../../cluster/state.ts';
import { normalize } from '../../../model/apiserver/normalize.ts';
import type { Notice } from '../../../model/errors/errors.ts';
import { type FieldSet, NONE, isNone, leaves, setOf, subset } from '../../../model/fields/field-set.ts';
import { claimsOf } from '../../../model/merge/claims.ts';
import { identityOf } from '../../../model/object/identity.ts';
import { isSensitive } from '../../../model/object/sensitive.ts';
import { type JsonMap, withAt } from '../../../model/object/value.ts';
import type { KindName } from '../../../model/schema/resource.ts';
import { isMasked, withPlaceholders } from '../../snapshot/masks.ts';
import { noFixCaveat, rehearseFixes, scenarioOf } from '../advice/rehearse.ts';
import { setWhere, trace } from '../subject/origins.ts';
import { type OwnershipContext, type Subject, subjectOf } from '../subject/subject.ts';
import { type Finding, auditedObjectOf } from './case.ts';
import { type Context, type Examined, examine } from './findings.ts';
import { appClientReader, ignoredFields } from './ignored.ts';

interface Inspected extends Omit<Examined, 'findings'> {
  readonly findings: readonly Finding[];
}

type Inspect = (listed: JsonMap, ownership: Omit<OwnershipContext, 'catalog'>, context: Context) => Promise<Inspected>;

/** Returns a function that inspects one listed object, which may have only metadata. It reads each schema once. */
export function inspector(clusterState: ClusterState): Inspect {
  const schemas = new Map<string, Promise<Schemas>>();
  const schemasOf = ({ apiVersion, kind }: KindName): Promise<Schemas> => {
    const key = `${apiVersion} ${kind}`;
    const found = schemas.get(key) ?? clusterState.schemasFor([{ apiVersion, kind }]);
    schemas.set(key, found);
    return found;
  };
  const clientOf = appClientReader(clusterState);
  return async (listed, ownership, context) => {
    const first = examine(listed, ownership, context);
    const appClient = first.findings.length || first.needsManifest ? await clientOf(listed, ownership) : undefined;
    return inspect(listed, first, { ...ownership, appClient }, context, clusterState, schemasOf);
  };
}

async function inspect(
  listed: JsonMap,
  first: Examined,
  ownership: Omit<OwnershipContext, 'catalog'>,
  context: Context,
  clusterState: ClusterState,
  schemasOf: (kind: KindName) => Promise<Schemas>,
): Promise<Inspected> {
  const isClientSideHelm = ownership.release?.method === 'csa';
  const mayMatter = first.findings.length > 0 || !!ownership.appClient?.ignored?.(listed);
  if (!mayMatter && !isClientSideHelm) return { ...first, findings: [] };
  const identity = identityOf(listed);
  const { catalog } = await schemasOf(identity);
  const unrecorded = isClientSideHelm ? notInRelease(subjectOf(listed, { ...ownership, catalog })) : NONE;
  if (!mayMatter && isNone(unrecorded)) return { ...first, findings: [] };

  const [found] = await clusterState.live.read([identity]);
  if (found?.status !== 'found') {
    const why = found?.status === 'unknown' ? found.reason.message : 'the object was deleted in the meantime';
    const caveat: Notice = { code: 'NO_FIX', message: `no fix is offered, since none can be rehearsed: ${why}` };
    return { ...first, findings: first.findings.map((one) => finished(one, [], [caveat], isSensitive(listed))) };
  }
  const masked = isMasked(found.object, clusterState);
  const subject = subjectOf(masked ? withPlaceholders(found.object) : found.object, { ...ownership, catalog });
  const notInManifest = isNone(unrecorded)
    ? NONE
    : setWhere(trace(subject), ({ keys, isDefault }) => !isDefault && !isNone(subset(unrecorded, keys)));
  const ignored = ignoredFields(subject);
  const { findings: drafts, needsManifest } = examine(subject.object, ownership, {
    ...context,
    notInManifest,
    ignored,
  });
  const mainApplier = auditedObjectOf(subject.object, ownership)?.mainApplier;
  if (!mainApplier) return { findings: [], needsManifest };

  // A real manifest's values would all differ from the placeholders.
  const given = masked ? undefined : context.manifest;
  const placed = given && withAt(given, ['metadata', 'namespace'], identity.namespace || undefined);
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
