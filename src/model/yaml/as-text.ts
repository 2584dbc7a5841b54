import { FAILSAFE_SCHEMA, Type, loadAll } from 'js-yaml';
import type { Json } from '../object/value.ts';
import { resolvePlain } from './scalars.ts';

const AS_TEXT = FAILSAFE_SCHEMA.extend({
  implicit: [
    new Type('tag:yaml.org,2002:null', {
      kind: 'scalar',
      resolve: (text: string | null) => resolvePlain(text ?? '') === null,
      construct: () => null,
    }),
    new Type('tag:yaml.org,2002:merge', { kind: 'scalar', resolve: (text: string | null) => text === '<<' }),
  ],
  explicit: [new Type('', { kind: 'scalar', multi: true })],
});

/**
 * Parses YAML with every scalar but null left as a string, so that `1.10` is not `1.1`. It enforces no limits, so call
 * `parseDocuments` first. Throws js-yaml's own error, also for a repeated key.
 */
export function loadAsText(text: string): Json[] {
  return loadAll(text, null, { schema: AS_TEXT }) as Json[];
}
