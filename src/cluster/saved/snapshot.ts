// The snapshot format: JSON objects, one a line. The first is a header, and the rest are objects as the server gave them.
import * as v from 'valibot';
import { type FileLine, FieldwiseError } from '../../model/errors/errors.ts';
import type { Manifest } from '../../model/object/identity.ts';
import { formatJson } from '../../model/object/json-text.ts';
import { type JsonMap, isMap } from '../../model/object/value.ts';
import type { ClusterSchemas } from '../../model/schema/cluster-catalog.ts';

/** Objects of one kind, such as `Deployment.apps`. An empty namespace or name stands for any. */
export interface Extent {
  readonly kind: string;
  readonly namespace: string;
  readonly name: string;
}

export interface Snapshot {
  /** When the reading began, in RFC 3339. */
  readonly takenAt: string;
  readonly server: string;
  /** Whether the values of sensitive objects were replaced by `MASKED`. */
  readonly masked: boolean;
  /** What was read in full. An object in this scope that the snapshot lacks did not exist. */
  readonly scope: readonly Extent[];
  /** What was asked for and could not be read. */
  readonly unreadable: readonly (Extent & { readonly reason: string })[];
  /** The CRDs are among the objects. */
  readonly schemas: Omit<ClusterSchemas, 'crds'>;
  readonly objects: readonly JsonMap[];
  /** The other objects that admission reads, such as policies and quotas. Snapshots of older releases have none. */
  readonly guards?: Guards;
}

export interface Guards {
  readonly scope: readonly Extent[];
  readonly unreadable: readonly (Extent & { readonly reason: string })[];
  readonly objects: readonly JsonMap[];
}

/** It is not base64, so a masked Secret that is applied by mistake is refused. */
export const MASKED = '***';

const MARK = { apiVersion: 'fieldwise/v1', kind: 'Snapshot' } as const;
const FORMAT_VERSION = 1;

const EXTENT = { kind: v.string(), namespace: v.string(), name: v.string() };
const COVERAGE = { scope: v.array(v.object(EXTENT)), unreadable: v.array(v.object({ ...EXTENT, reason: v.string() })) };
const WORDS = v.array(v.string());
const WORD = v.optional(v.string());
const NESTED: v.GenericSchema = v.lazy(() => DEFINITION);
/** The members of a schema whose types the linker relies on without checking. */
const DEFINITION = v.looseObject({
  properties: v.optional(v.record(v.string(), NESTED)),
  additionalProperties: v.optional(v.union([v.boolean(), NESTED])),
  items: v.optional(NESTED),
  'x-kubernetes-list-map-keys': v.optional(WORDS),
  'x-kubernetes-patch-merge-key': WORD,
  'x-kubernetes-patch-strategy': WORD,
  go: WORD,
});
const HEADER = v.object({
  takenAt: v.pipe(
    v.string(),
    v.check((time) => !Number.isNaN(Date.parse(time))),
  ),
  server: v.string(),
  masked: v.boolean(),
  objectCount: v.number(),
  ...COVERAGE,
  guards: v.optional(v.object({ ...COVERAGE, objects: v.array(v.custom<JsonMap>(isMap)) })),
  schemas: v.object({
    kubeVersion: v.pipe(v.string(), v.regex(/^\d+\.\d+$/)),
    resources: v.array(
      v.object({
        apiVersion: v.string(),
        kind: v.string(),
        plural: v.string(),
        singular: v.string(),
        shortNames: WORDS,
        namespaced: v.boolean(),
        verbs: WORDS,
        subresources: WORDS,
      }),
    ),
    unavailable: WORDS,
    types: v.record(v.string(), v.string()),
    definitions: v.record(
      v.string(),
      v.custom<JsonMap>((one) => isMap(one) && v.is(DEFINITION, one)),
    ),
  }),
});

/** The lines of a snapshot's file, each with its line break. */
export function* formatSnapshot({ objects, ...header }: Snapshot): Generator<string> {
  yield `${formatJson({ ...MARK, formatVersion: FORMAT_VERSION, objectCount: objects.length, ...header })}\n`;
  for (const object of objects) yield `${formatJson(object)}\n`;
}

/** The snapshot that these documents are; undefined if they are plain objects. */
export function parseSnapshot(documents: readonly Manifest[]): Snapshot | undefined {
  const header = documents.find(
    ({ object }) => object['kind'] === MARK.kind && object['apiVersion'] === MARK.apiVersion,
  );
  if (!header) return undefined;
  const { object, source } = header;
  if (object['formatVersion'] !== FORMAT_VERSION) {
    const hint = 'Upgrade fieldwise, or take the snapshot again with this version.';
    throw new FieldwiseError('SNAPSHOT_VERSION', `this snapshot is not in format ${FORMAT_VERSION}`, { source, hint });
  }
  const parsed = v.safeParse(HEADER, object, { abortEarly: true });
  if (!parsed.success) throw damaged(`its ${v.getDotPath(parsed.issues[0])} is missing or malformed`, source);
  if (documents.some((one) => one.source.file !== source.file)) {
    const hint = 'Give --live the snapshot alone. More CRDs go in --crds.';
    throw new FieldwiseError('USAGE', 'a snapshot cannot be combined with other live objects', { source, hint });
  }
  const { objectCount, ...rest } = parsed.output;
  const objects = documents.filter((one) => one !== header).map((one) => one.object);
  // In a truncated file, the missing objects would look as if they did not exist.
  if (objects.length !== objectCount) throw damaged(`it has ${objects.length} objects, and had ${objectCount}`, source);
  return { ...rest, objects };
}

function damaged(problem: string, source: FileLine): FieldwiseError {
  const hint = 'Take it again with: fieldwise snapshot';
  return new FieldwiseError('SNAPSHOT_DAMAGED', `the snapshot is damaged: ${problem}`, { source, hint });
}
