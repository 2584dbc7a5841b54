import { YAMLException } from 'js-yaml';
import { FieldwiseError } from '../../model/errors/errors.ts';
import type { Json } from '../../model/object/value.ts';
import { loadAsText } from '../../model/yaml/as-text.ts';
import { parseDocuments } from '../../model/yaml/read.ts';

/** Part of a configuration file, read twice: a Go program keeps `1.10` or `on` as text when the field is a string. */
export interface Written {
  /** With every scalar but null as the text that was written. */
  readonly text: Json;
  /** With scalars as YAML 1.1 types them. */
  readonly value: Json | undefined;
}

/** The first document of a configuration file, which is all that the program reads; undefined if there is none. */
export function readConfigText(file: string): Written | undefined {
  try {
    // `parseDocuments` runs first because it enforces the limits on size, depth and aliases.
    const value = parseDocuments(file, '')[0]?.value;
    const [text = null, ...rest] = loadAsText(file);
    return text === null && !rest.length && !/^\s*[^\s#]/m.test(file) ? undefined : { text, value };
  } catch (error) {
    if (error instanceof FieldwiseError)
      throw invalid(error.source?.line ?? 1, error.message.replace(/^:\d+: /, ''), error.hint);
    if (!(error instanceof YAMLException)) throw error;
    throw invalid(error.mark.line + 1, error.reason.startsWith('duplicated') ? 'a key is repeated' : 'not valid YAML');
  }
}

function invalid(line: number, problem: string, hint?: string): FieldwiseError {
  return new FieldwiseError('INVALID_CONFIG', `line ${line} of the configuration file: ${problem}`, { hint });
}
