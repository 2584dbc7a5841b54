import { type Holder, withRole } from '../../../appliers/managers/roles.ts';
import type { Notice } from '../../../model/errors/errors.ts';
import { namesOf } from '../../../model/fields/entries.ts';
import { type FieldSet, isNone, members, subset } from '../../../model/fields/field-set.ts';
import { pathOf } from '../../../model/fields/fields-v1.ts';
import { LAST_APPLIED_SET, lastApplied } from '../../../model/fields/last-applied.ts';
import { claimsOf } from '../../../model/merge/claims.ts';
import { handOverFixes } from '../advice/advice.ts';
import { disownCommand } from '../advice/commands.ts';
import { recordedManifest } from '../extract.ts';
import { within, withoutRoots } from '../subject/places.ts';
import type { Subject } from '../subject/subject.ts';
import { type Decision, refused, withoutEmpty } from './decision.ts';

/** Takes fields out of a manager's entries, so that dropping them from its manifest leaves them as they are. */
export function disown(subject: Subject, manager: string, roots: FieldSet): Decision {
  const { holders, object, type } = subject;
  const holds = (fields: FieldSet): boolean => !isNone(within(fields, roots));
  const paths = members(roots)
    .filter((keys) => !keys.some((_, depth) => subset(roots, keys.slice(0, depth)).member))
    .map(pathOf);
  const mine = holders.filter((holder) => holder.manager === manager);

  const sends = (holder: Holder): boolean => {
    const recorded = recordedManifest(holder, subject);
    return holds(recorded ? claimsOf(recorded, type) : holder.fields);
  };
  const appliers = holders.some(({ method }) => method) ? holders : [impliedApplier(subject)];
  const patcher = appliers.find((one) => one.method === 'client-side' && (mine.includes(one) || sends(one)));
  if (patcher) {
    const message = `${patcher.manager} applies client-side, and its patch removes a dropped field whoever owns it`;
    const instead = { applier: patcher, fixes: handOverFixes(subject, patcher, paths) };
    return { ...refused(subject, 'CLIENT_SIDE_APPLIER', message), instead };
  }

  const others = namesOf(holders.filter((one) => !mine.includes(one) && one.method && holds(one.fields)));
  if (!mine.length && others.length) {
    const steps = others.map((name) => ({
      text: `Name ${name}.`,
      command: disownCommand(subject, name, paths).command,
    }));
    return refused(subject, 'NO_SUCH_MANAGER', `${manager} owns nothing here, but ${others.join(', ')} does`, steps);
  }

  const entries = withoutEmpty(
    holders.map((one) => (mine.includes(one) ? { ...one, fields: withoutRoots(one.fields, roots) } : one)),
  );
  const recorded = lastApplied(object);
  const caveats: Notice[] = [
    ...others.map((name): Notice => ({
      code: 'STILL_OWNED',
      message: `${name} owns it too, and deletes it by dropping it`,
    })),
    ...(recorded && holds(claimsOf(recorded, type)) ? [STILL_RECORDED] : []),
    ...(holders.length && !entries.length ? [UNTRACKED] : []),
  ];
  if (!mine.some(({ method }) => method)) return { entries, caveats };
  const steps = [{ text: 'Drop it from the manifest before the next apply, which would claim it again.' }];
  return { entries, caveats, steps, applier: manager, dropped: roots };
}

/** If no entry belongs to an applier, a last-applied annotation still shows that plain kubectl apply is used. */
function impliedApplier({ identity: { apiVersion }, managers }: Subject): Holder {
  return withRole(
    { manager: 'kubectl-client-side-apply', operation: 'Update', apiVersion, fields: LAST_APPLIED_SET },
    managers,
  );
}

const STILL_RECORDED: Notice = {
  code: 'STILL_RECORDED',
  message: 'the last-applied annotation has it, so a kubectl apply without --server-side would still remove it',
};
const UNTRACKED: Notice = {
  code: 'NO_ENTRY_LEFT',
  message: 'no entry is left, so the next apply gives all fields to before-first-apply',
};
