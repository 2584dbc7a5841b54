import { formatJson } from '../../model/object/json-text.ts';
import { type Json, type JsonMap, isList, isMap, mapValues } from '../../model/object/value.ts';
import { formatYaml } from '../../model/yaml/write.ts';
import type { Redacted } from '../../workflows/redact/redacted.ts';

/** A result for programs to read. */
export function renderData(result: Redacted<object>, format: 'json' | 'yaml'): string {
  return format === 'json' ? `${formatJson(result, 2)}\n` : formatYaml(defined(result as unknown as JsonMap));
}

/** Results leave optional members undefined, which YAML has no way to write. */
function defined(value: Json): Json {
  return isList(value) ? value.map(defined) : isMap(value) ? mapValues(value, defined) : value;
}
