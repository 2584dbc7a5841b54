import { MASKED } from '../../cluster/saved/snapshot.ts';
import { type Notice, FieldwiseError } from '../../model/errors/errors.ts';
import { identityOf, label } from '../../model/object/identity.ts';
import { type JsonMap, at, isMap, listAt, mapAt, stringAt } from '../../model/object/value.ts';
import type { Method } from './apply.ts';
import { type Access, type Location, commandAt } from './commands.ts';

export type Storage = Location['storage'];

/**
 * Decodes a record's data: base64 `layers` times, and then gzip if it is compressed. It throws a FieldwiseError whose
 * message continues a sentence that starts with the record's name.
 */
export type Unpack = (encoded: string, layers: number) => string;

/** Where a record is, and what its name and labels say about it. */
interface RecordName extends Location {
  /** The name of the Secret or ConfigMap. */
  readonly record: string;
  readonly release: string;
  readonly revision: number;
  readonly status: string;
  /** The `status` label, which Helm searches by. People edit it to free a stuck release, so it may differ from `status`. */
  readonly statusLabel: string;
  /** The field managers that have written the record itself. */
  readonly writers: readonly string[];
}

export interface EncodedRecord extends RecordName {
  readonly encoded: string;
}

export interface ReadableRecord extends RecordName {
  /** Where the release's objects go, which under Flux need not be where its records are. */
  readonly namespace: string;
  /** Helm 3 records none, and that counts as client-side. */
  readonly recordedMethod: Method | undefined;

  /** Parts of Helm's own JSON, which hold the values and the Secrets in clear. */
  readonly content: JsonMap;
  readonly problem?: undefined;
}

interface BrokenRecord extends RecordName {
  readonly problem: Notice;
}

export type ReleaseRecord = ReadableRecord | BrokenRecord;

export const RELEASE_NAME = /^(?=.{1,53}$)[a-z\d](?:[-a-z\d]*[a-z\d])?(?:\.[a-z\d](?:[-a-z\d]*[a-z\d])?)*$/;
const RECORD_NAME = /^sh\.helm\.release\.v1\.(.+)\.v(\d+)$/;
/** The last keys of a release's JSON, as Go writes it. They cannot match inside a string, where quotes are escaped. */
const LAST_KEYS = /,"version":\d+,("namespace":"[\w-]*"(?:,"apply_method":"\w*")?\})$/;

/** Undefined if the object is not one of Helm's records. */
export function encodedRecord(object: JsonMap, access?: Access): EncodedRecord | undefined {
  const { kind, namespace, name } = identityOf(object);
  const [release, revision] = labelledAs(object) ?? RECORD_NAME.exec(name)?.slice(1) ?? [];
  if (!release || (kind !== 'Secret' && kind !== 'ConfigMap')) return undefined;
  const status = statusWord(stringAt(object, 'metadata', 'labels', 'status'));
  return {
    storage: kind,
    storageNamespace: namespace,
    access,
    record: name,
    release,
    revision: Number(revision),
    status,
    statusLabel: status,
    writers: listAt(object, 'metadata', 'managedFields').map((entry) => stringAt(entry, 'manager')),
    encoded: stringAt(object, 'data', 'release'),
  };
}

/** Helm finds its records by their labels, so a copy under another name counts as a record too. */
function labelledAs(object: JsonMap): readonly [release: string, revision: string] | undefined {
  const labels = mapAt(object, 'metadata', 'labels');
  const [release, revision] = [stringAt(labels, 'name'), stringAt(labels, 'version')];
  const isRecord = RELEASE_NAME.test(release) && /^\d+$/.test(revision) && stringAt(object, 'data', 'release');
  return isRecord && labels['owner'] === 'helm' ? [release, revision] : undefined;
}

/** Decodes a record. With `skim`, its content is left empty, which is much faster. */
export function decodeRecord({ encoded, ...named }: EncodedRecord, unpack: Unpack, skim = false): ReleaseRecord {
  const { storage: kind, storageNamespace: namespace, record: name } = named;
  try {
    const text = textOf(encoded, kind, unpack);
    const end = skim && text.startsWith('{"name":"') ? LAST_KEYS.exec(text.slice(-200))?.[1] : undefined;
    const content = end ? (JSON.parse(`{${end}`) as JsonMap) : parseRelease(text);
    return {
      ...named,
      status: end ? named.status : statusWord(stringAt(content, 'info', 'status')),
      namespace: stringAt(content, 'namespace') || namespace,
      recordedMethod: recordedMethod(content),
      content: skim ? {} : usedParts(content),
    };
  } catch (error) {
    if (!(error instanceof FieldwiseError)) throw error;
    const message = `the release record ${label({ kind, namespace, name })} ${error.message}`;
    return { ...named, problem: { code: error.code, message } };
  }
}

/** Keeps only the parts of a record that are used. Much of it is the chart's other files. */
function usedParts(content: JsonMap): JsonMap {
  return {
    manifest: stringAt(content, 'manifest'),
    hooks: listAt(content, 'hooks'),
    config: mapAt(content, 'config'),
    chart: { metadata: mapAt(content, 'chart', 'metadata'), templates: listAt(content, 'chart', 'templates') },
  };
}

/** Whether a value has the shape of Helm's release JSON, which a record holds and a dry run prints. */
export function isReleaseJson(value: unknown): value is JsonMap {
  return (
    isMap(value) &&
    !Object.hasOwn(value, 'kind') &&
    stringAt(value, 'name') !== '' &&
    stringAt(mapAt(value, 'info'), 'status') !== '' &&
    typeof (at(value, 'manifest') ?? '') === 'string'
  );
}

export function recordedMethod(content: JsonMap): Method | undefined {
  const word = stringAt(content, 'apply_method');
  return word === 'ssa' ? 'ssa' : word ? 'csa' : undefined;
}

function textOf(encoded: string, storage: Storage, unpack: Unpack): string {
  if (!encoded) throw new FieldwiseError('CORRUPT_RECORD', 'has no data under the key "release"');
  if (encoded.startsWith(MASKED)) throw new FieldwiseError('MASKED_RECORD', 'was masked when it was saved');
  return unpack(encoded, storage === 'Secret' ? 2 : 1);
}

function parseRelease(text: string): JsonMap {
  let content: unknown;
  try {
    content = JSON.parse(text);
  } catch {
    throw new FieldwiseError('CORRUPT_RECORD', 'is corrupt: what it holds is not JSON');
  }
  if (isReleaseJson(content)) return content;
  throw new FieldwiseError('CORRUPT_RECORD', 'is corrupt: what it holds is not a release');
}

function statusWord(text: string): string {
  return /^[a-z-]{1,32}$/.test(text) ? text : 'unknown';
}

/** What to do about a record that cannot be read. */
export function remedyFor(broken: BrokenRecord): string {
  const { problem, storage, record } = broken;
  if (problem.code === 'MASKED_RECORD') return 'Save it again with: fieldwise snapshot --show-secrets';
  if (problem.code === 'RECORD_TOO_LARGE') return 'Look at it with helm history, which has no such limit.';
  const removal = commandAt(broken, 'kubectl', 'delete', storage.toLowerCase(), record);
  return `Helm cannot read it either. Restore it from a backup, or save a copy and remove it: ${removal}`;
}
