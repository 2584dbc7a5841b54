import { type Json, isList, isMap, own, withAt } from '../manifest/value.ts';
import { type Path, isItem } from './path.ts';

/** A copy with a value set at a path, or taken out if it is undefined. Maps are made on the way; list items are not. */
export function withValueAt(root: Json, [step, ...rest]: Path, value: Json | undefined): Json {
  if (step === undefined) return value ?? root;
  const below = (child: Json | undefined): Json | undefined => {
    if (!rest.length) return value;
    if (child !== undefined) return withValueAt(child, rest, value);
    return value !== undefined && rest.every((key) => typeof key === 'string') ? withAt({}, rest, value) : undefined;
  };
  if (typeof step === 'string') return isMap(root) ? withAt(root, [step], below(own(root, step))) : root;
  if (!isList(root)) return root;
  const index = typeof step === 'number' ? step : root.findIndex((item) => isItem(item, step));
  if (index < 0 || index >= root.length) return root;
  const item = below(root[index]);
  return item === undefined ? root.toSpliced(index, 1) : root.with(index, item);
}
