import type { Path, Step } from '../../fields/path.ts';
import { itemStep } from '../../merge/parts.ts';
import { type Json, type JsonMap, isList, isMap } from '../../object/value.ts';
import { type Type, typeUnder } from '../../schema/type.ts';

/** Returns false to leave out what lies below. `path` has list indexes, and is only valid during the call. */
type StructVisitor = (struct: JsonMap, name: string, type: Type, path: Path) => boolean | void;

/** Calls `visit` with each Go struct of a decoded object, parents first. */
export function forEachStruct(root: JsonMap, rootType: Type, visit: StructVisitor): void {
  const path: Step[] = [];

  function descend(step: Step, value: Json | undefined, type: Type | undefined): void {
    if (
      typeof value !== 'object' ||
      !type ||
      type.scalar ||
      type.list?.item.scalar ||
      (!type.name && type.map?.rest?.scalar) ||
      step === 'managedFields'
    )
      return;
    path.push(step);
    walk(value, type);
    path.pop();
  }

  function walk(value: Json, type: Type): void {
    if (isList(value)) for (let index = 0; index < value.length; index++) descend(index, value[index], type.list?.item);
    if (!isMap(value) || (type.name && visit(value, type.name, type, path) === false)) return;
    for (const key in value) {
      const child = value[key];
      if (typeof child === 'object') descend(key, child, typeUnder(type, key));
    }
  }

  walk(root, rootType);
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
