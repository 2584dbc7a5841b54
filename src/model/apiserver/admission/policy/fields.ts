// The fields of an object that a policy's expression checks, for the message of a denial. The server names none.
import { type Path, formatPath, startsWith } from '../../../fields/path.ts';
import { type JsonMap, at, isMap, listAt, stringAt } from '../../../object/value.ts';
import { firstOf } from '../../../text/words.ts';

const STEP = /\.\??(\w+)\b(?!\s*\()|\[\??["']([^"'\\]*)["']\]/g;
const CHAIN = new RegExp(String.raw`(?<![\w.])object((?:${STEP.source})+)`, 'g');
const VARIABLE = /\bvariables\.(\w+)/g;
const SELECTS_KIND = new Set(['kind', 'apiVersion']);

/** The end of a policy's denial. */
export function wayOut(fields: readonly Path[]): string {
  const change = fields.length ? `it checks ${firstOf(fields.map(formatPath), 3)}; change that, or ` : '';
  return ` (${change}exempt the object in the binding)`;
}

/** The innermost fields that an expression or its variables name, and that the object has or has room for. */
export function checkedFields(expression: string, spec: JsonMap, object: JsonMap): Path[] {
  const variables = new Map(
    listAt(spec, 'variables').map((one) => [stringAt(one, 'name'), stringAt(one, 'expression')]),
  );
  const sources = new Set([expression]);
  for (const source of sources)
    for (const [, name = ''] of source.matchAll(VARIABLE)) sources.add(variables.get(name) ?? '');
  const chains = new Set([...sources].flatMap((source) => [...source.matchAll(CHAIN)].map(([, chain = '']) => chain)));
  const named = [...chains]
    .map((chain) => [...chain.matchAll(STEP)].map(([, field, key]) => field ?? key ?? ''))
    .filter(([first = '']) => !SELECTS_KIND.has(first));
  const present = named.filter((keys) => at(object, ...keys) !== undefined);
  // One policy often covers several kinds, so a path that this object lacks counts only if it has none of them.
  const paths = present.length ? present : named.filter((keys) => isMap(at(object, ...keys.slice(0, -1))));
  return paths.filter(
    (keys, index) =>
      !paths.some((other, place) => startsWith(other, keys) && (other.length > keys.length || place < index)),
  );
}
