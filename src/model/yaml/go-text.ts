import { type Json, isList, isMap } from '../object/value.ts';
import { formatFloat } from './scalars.ts';

/** A value as Go's `%v` prints it: `[a 1 true]`, `map[a:1]`, `<nil>`. */
export function goText(value: Json): string {
  if (value === null) return '<nil>';
  if (isList(value)) return `[${value.map(goText).join(' ')}]`;
  if (isMap(value)) {
    const entries = Object.keys(value)
      .sort()
      .map((key) => `${key}:${goText(value[key] as Json)}`);
    return `map[${entries.join(' ')}]`;
  }
  return typeof value === 'number' && !Number.isSafeInteger(value) ? formatFloat(value) : String(value);
}

/** A flag's value as Go reads a boolean, or undefined. */
export function goBoolean(text: string): boolean | undefined {
  if (/^(1|t|T|true|TRUE|True)$/.test(text)) return true;
  return /^(0|f|F|false|FALSE|False)$/.test(text) ? false : undefined;
}
