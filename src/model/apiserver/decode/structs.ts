import type { Path, Step } from '../../fields/path.ts';
import { itemStep } from '../../merge/parts.ts';
import { type Json, type JsonList, type JsonMap, isList, isMap } from '../../object/value.ts';
import { type Type, typeUnder } from '../../schema/type.ts';

/** Returns false to leave out what lies below. `path` has list indexes, and is only valid during the call. */
type StructVisitor = (struct: JsonMap, name: string, type: Type, path: Path) => boolean | void;

/** Calls `visit` with each Go struct of a decoded object, parents first. */
export function forEachStruct(root: JsonMap, rootType: Type, visit: StructVisitor): void {
  walk(root, rootType, [], visit);
}

function walk(value: JsonMap | JsonList, type: Type, path: Step[], visit: StructVisitor): void {
  const { name, list, map } = type;
  if (isList(value)) {
    if (!list || list.item.scalar) return;
    for (let index = 0; index < value.length; index++) {
      const item = value[index];
      if (typeof item !== 'object' || item === null) continue;
      path.push(index);
      walk(item, list.item, path, visit);
      path.pop();
    }
    return;
  }
  if (!map || (name === undefined ? path.length && map.rest?.scalar : visit(value, name, type, path) === false)) return;
  for (const key in value) {
    const child = value[key];
    if (typeof child !== 'object' || child === null || key === 'managedFields') continue;
    const under = map.fields.get(key)?.type ?? map.rest;
    if (!under || under.scalar) continue;
    path.push(key);
    walk(child, under, path, visit);
    path.pop();
  }
}

/** A path with each list index replaced by the item's keys, where the list has any. */
export function keyedPath(path: Path, root: JsonMap, rootType: Type): Path {
  let value: Json | undefined = root;
  let type: Type | undefined = rootType;
  return path.map((step) => {
    if (typeof step === 'string') {
      [value, type] = [isMap(value) ? value[step] : undefined, typeUnder(type, step)];
      return step;
    }
    const list = type?.list;
    [value, type] = [isList(value) && typeof step === 'number' ? value[step] : undefined, list?.item];
    return (list?.relation === 'map' && itemStep(value ?? null, list)) || step;
  });
}
