import type { Applier } from '../../../appliers/flow.ts';
import { withValueAt } from '../../../model/fields/edit.ts';
import { pathOf } from '../../../model/fields/fields-v1.ts';
import { MEMBER, valueAt } from '../../../model/fields/path.ts';
import { pointerOf } from '../../../model/fields/pointer.ts';
import { formatJson } from '../../../model/object/json-text.ts';
import { isSensitive } from '../../../model/object/sensitive.ts';
import { type Json, type JsonMap, equal, isMap } from '../../../model/object/value.ts';
import { rehearseClient } from '../../plan/explain/rehearsal.ts';
import { type Piece, type Place, placeOf } from '../subject/places.ts';
import type { Subject } from '../subject/subject.ts';
import { commandOn } from './commands.ts';

/** A patch that removes a field which no apply would remove, whoever owns it. */
export interface Removal extends Place {
  readonly command: string;
  readonly restartsPods: boolean;
  /** The default that the server then fills in, if it does. */
  readonly becomes?: Json;
}

/** The server fills in each of these from its partner, so both must be removed together. */
const ALIASES = [
  ['serviceAccountName', 'serviceAccount'],
  ['dataSource', 'dataSourceRef'],
];

const REPLACE: Applier = {
  manager: 'kubectl-patch',
  *apply(object) {
    return yield { verb: 'update', object, manager: 'kubectl-patch' };
  },
};

/** The names under which the server holds a field, if there are two. */
export function aliasesOf({ location }: Piece): readonly string[] | undefined {
  return ALIASES.find((pair) => pair.some((name) => name === location.at(-1)));
}

/** The patch that removes a piece; undefined if the server would refuse that, or put the same value back. */
export async function removalOf(piece: Piece, subject: Subject): Promise<Removal | undefined> {
  const { location, keys, value } = piece;
  const locations = (aliasesOf(piece)?.map((name) => location.with(-1, name)) ?? [location]).filter(
    (one) => valueAt(subject.object, one) !== undefined,
  );
  const edited = locations.reduce<Json>((rest, one) => withValueAt(rest, one, undefined), subject.object);
  const { errors, result, restartsPods } = await rehearseClient(subject, REPLACE, edited as JsonMap);
  const becomes = valueAt(result, pathOf(keys));
  if (errors.length || equal(becomes, value)) return undefined;

  const patch = [...guardsOf(piece), ...locations.map((one) => ({ op: 'remove', path: pointerOf(one) }))];
  const command = commandOn(subject, ['kubectl', 'patch'], ['--type=json', '-p', formatJson(patch)]);
  return { ...placeOf(keys), command, restartsPods, ...(!isSensitive(subject.object) && { becomes }) };
}

/** A JSON patch names items by index, so these `test` operations first check that each is still the same item. */
function guardsOf({ keys, location }: Piece): JsonMap[] {
  return pathOf(keys).flatMap((step, depth) => {
    const item = location.slice(0, depth + 1);
    return Object.entries(isMap(step) ? step : {}).map(([name, value]) => ({
      op: 'test',
      path: pointerOf(name === MEMBER ? item : [...item, name]),
      value,
    }));
  });
}
