import { FAILSAFE_SCHEMA, Type } from 'js-yaml';
import type { Json } from '../object/value.ts';
import { decodeBase64 } from '../text/base64.ts';
import { resolvePlain } from './scalars.ts';

const CORE = 'tag:yaml.org,2002:';
export const MERGE_TAG = `${CORE}merge`;
/** The tag of an unquoted scalar that is not a string. */
export const PLAIN_TAG = `${CORE}plain`;

function tagged(name: string, accepts: (value: unknown) => boolean): Type {
  return new Type(CORE + name, {
    kind: 'scalar',
    resolve: (text: string | null) => accepts(resolvePlain(text ?? '')),
    construct: (text: string | null) => resolvePlain(text ?? ''),
  });
}

/** Kubernetes' scalars and tags, for js-yaml. Merges are left to `resolveDocument`. */
export const SCHEMA = FAILSAFE_SCHEMA.extend({
  implicit: [tagged('plain', (value) => value !== undefined)],
  explicit: [
    tagged('null', (value) => value === null),
    tagged('bool', (value) => typeof value === 'boolean'),
    tagged('int', (value) => typeof value === 'bigint' || Number.isInteger(value)),
    tagged('float', (value) => typeof value === 'bigint' || typeof value === 'number'),
    new Type(`${CORE}binary`, {
      kind: 'scalar',
      resolve: (text: string | null) => decodeBase64(text ?? '') !== undefined,
      construct: (text: string | null) => decodeBase64(text ?? ''),
    }),
    // Any other tag is ignored, except that it keeps a scalar a string.
    ...(['scalar', 'sequence', 'mapping'] as const).map(
      (kind) => new Type('', { kind, multi: true, construct: (data: Json) => data ?? '' }),
    ),
  ],
});
