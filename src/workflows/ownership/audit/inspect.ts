// One object's findings. Its metadata shows the problems; the whole object is read only to rehearse their fixes.
import { isHelm } from '../../../appliers/managers/roles.ts';
import type { Schemas, ClusterState } from '../../../cluster/state.ts';
import { normalize } from '../../../model/apiserver/normalize.ts';
import type { Notice } from '../../../model/errors/errors.ts';
import { type FieldSet, NONE, isNone, leaves, setOf, subset } from '../../../model/fields/field-set.ts';
import { claimsOf } from '../../../model/merge/claims.ts';
import { identityOf } from '../../../model/object/identity.ts';
import { isSensitive } from '../../../model/object/sensitive.ts';
import { type JsonMap, withAt } from '../../../model/object/value.ts';
import type { KindName } from '../../../model/schema/resource.ts';
import { isMasked, withStandIns } from '../masked.ts';
import { setWhere, trace } from '../origins.ts';
import { rehearseFixes, situationOf, withheld } from '../rehearse.ts';
import { type OwnershipContext, type Subject, subjectOf } from '../subject.ts';
import { type Finding, caseOf } from './case.ts';
import { type Context, type Examined, examine } from './findings.ts';

interface Inspected extends Omit<Examined, 'findings'> {
  readonly findings: readonly Finding[];
}

type Inspect = (listed: JsonMap, setting: Omit<OwnershipContext, 'catalog'>, context: Context) => Promise<Inspected>;

/** A function that inspects one listed object, which may have its metadata alone. It reads a kind's schema only once. */
export function inspector(clusterState: ClusterState): Inspect {
  const schemas = new Map<string, Promise<Schemas>>();
  const schemasOf = ({ apiVersion, kind }: KindName): Promise<Schemas> => {
    const key = `${apiVersion} ${kind}`;
    const found = schemas.get(key) ?? clusterState.schemasFor([{ apiVersion, kind }]);
    schemas.set(key, found);
    return found;
  };
  return (listed, setting, context) => inspect(listed, setting, context, clusterState, schemasOf);
}

async function inspect(
  listed: JsonMap,
  setting: Omit<OwnershipContext, 'catalog'>,
  context: Context,
  clusterState: ClusterState,
  schemasOf: (kind: KindName) => Promise<Schemas>,
): Promise<Inspected> {
  const first = examine(listed, setting, context);
  const isClientSideHelm = setting.release?.method === 'csa';
  if (!first.findings.length && !isClientSideHelm) return { ...first, findings: [] };
  const identity = identityOf(listed);
  const { catalog } = await schemasOf(identity);
  const unrecorded = isClientSideHelm ? notInRelease(subjectOf(listed, { ...setting, catalog })) : NONE;
  if (!first.findings.length && isNone(unrecorded)) return { ...first, findings: [] };

  const [found] = await clusterState.live.read([identity]);
  if (found?.status !== 'found') {
    const why = found?.status === 'unknown' ? found.reason.message : 'the object was deleted in the meantime';
    const caveat = { code: 'NO_FIX', message: `no fix is offered, since none can be rehearsed: ${why}` };
    return { ...first, findings: first.findings.map((one) => finished(one, [], [caveat], isSensitive(listed))) };
  }
  const masked = isMasked(found.object, clusterState);
  const subject = subjectOf(masked ? withStandIns(found.object) : found.object, { ...setting, catalog });
  const strays = isNone(unrecorded)
    ? NONE
    : setWhere(trace(subject), ({ keys, isDefault }) => !isDefault && !isNone(subset(unrecorded, keys)));
  const { findings: drafts, needsManifest } = examine(subject.object, setting, { ...context, strays });
  const keeper = caseOf(subject.object, setting)?.keeper;
  if (!keeper) return { findings: [], needsManifest };

  // Real values would all differ from the stand-ins.
  const given = masked ? undefined : context.manifest;
  const placed = given && withAt(given, ['metadata', 'namespace'], identity.namespace || undefined);
  let situation = situationOf(subject, keeper, placed);
  const findings: Finding[] = [];
  for (const draft of drafts) {
    const tried = await rehearseFixes(draft.fixes, situation);
    if ('after' in tried) situation = tried.after;
    const caveats = 'reason' in tried ? [withheld(tried.reason)] : [];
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

/** What Helm owns, and neither its release's manifest nor the defaults of that account for. */
function notInRelease({ release, holders, catalog, type }: Subject): FieldSet {
  if (!release) return NONE;
  const stated = claimsOf(normalize(release.manifest, catalog).object, type);
  const owned = holders.filter((one) => one.method && isHelm(one)).flatMap(({ fields }) => leaves(fields));
  return setOf(owned.filter((keys) => isNone(subset(stated, keys))));
}
