import type { Path } from '../../fields/path.ts';
import type { Problem } from '../../merge/conform.ts';
import { groupKind } from '../../object/identity.ts';
import { type JsonMap, at, mapAt, omit } from '../../object/value.ts';
import type { Resource } from '../../schema/resource.ts';
import { type Type, typeUnder } from '../../schema/type.ts';
import { equivalent } from '../decode/equivalent.ts';
import { hasFinerTime, isRespelled } from '../decode/spelling.ts';
import { type Immutable, IMMUTABLE } from './immutable-fields.ts';

export function immutable(path: Path): Problem {
  return { code: 'IMMUTABLE_FIELD', path, message: 'cannot be changed; the object must be deleted and created again' };
}

const RESPELLED =
  'counts as changed, since it is empty, null or finer than the server stores it; write it as the live object has it, or leave it out';

/** The fields that an update changes and may not. `sent` is the object before it was decoded. */
export function immutableChanges(object: JsonMap, sent: JsonMap, live: JsonMap, resource: Resource): Problem[] {
  const holds = ({ when }: Immutable): boolean => when?.(live, object, resource.gates) ?? true;
  const rules = IMMUTABLE.get(groupKind(resource))?.filter(holds) ?? [];
  return rules.flatMap(({ field, except, asSent, fixedPart = (one) => one }) => {
    const [before, after] = [fixedPart(live, live, resource.gates), fixedPart(object, live, resource.gates)];
    const path = field.split('.');
    const keys = except && Object.keys(omit({ ...mapAt(before, ...path), ...mapAt(after, ...path) }, ...except));
    const typeAt = (one: readonly string[]): Type | undefined => one.reduce<Type | undefined>(typeUnder, resource.type);
    const changed = (one: readonly string[]): boolean =>
      !equivalent(at(before, ...one), at(after, ...one), typeAt(one));
    const respelled = (one: readonly string[]): boolean =>
      (asSent ? isRespelled : hasFinerTime)(at(sent, ...one), at(after, ...one), typeAt(one));
    return (keys?.map((key) => [...path, key]) ?? [path]).flatMap((one) =>
      changed(one) ? [immutable(one)] : respelled(one) ? [{ ...immutable(one), message: RESPELLED }] : [],
    );
  });
}
