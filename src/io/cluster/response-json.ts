import { type JsonMap, isMap } from '../../model/object/value.ts';
import { parseJson } from '../../model/yaml/json.ts';

/** A JSON object with its 64-bit integers exact, or undefined if the text is anything else. */
export function parseResponse(text: string): JsonMap | undefined {
  const value = parseJson({ text, start: { file: '<response>', line: 1 } });
  return isMap(value) ? value : undefined;
}
