import { FieldwiseError, type Notice } from '../manifest/errors.ts';
import { identityOf, label } from '../manifest/identity.ts';
import { type JsonMap, at, isMap, listAt, mapAt, stringAt } from '../manifest/value.ts';
import type { Method } from '../plan/clients/helm.ts';
import { type Access, type Location, commandAt } from './commands.ts';

export type Storage = Location['storage'];

/**
 * The text in a record: base64, as many times over as `layers`, around bytes that may be gzipped. It throws a
 * FieldwiseError that says what is wrong, in words that follow the record's name.
 */
export type Unpack = (encoded: string, layers: number) => string;

/** Where a record is, and what its name and labels say about it. */
interface RecordName extends Location {
  /** The name of the Secret or ConfigMap. */
  readonly record: string;
  readonly release: string;
  readonly revision: number;
  readonly status: string;
}

export interface ReadableRecord extends RecordName {
  /** Where the release's objects go, which under Flux need not be where its records are. */
  readonly namespace: string;
  /** Helm 3 records none, and that counts as client-side. */
  readonly recordedMethod: Method | undefined;
  /** The field managers that have written the record itself. */
  readonly writers: readonly string[];
  /** Helm's own JSON, which holds the values and the Secrets in clear. */
  readonly content: JsonMap;
  readonly problem?: undefined;
}

interface BrokenRecord extends RecordName {
  readonly problem: Notice;
}

export type ReleaseRecord = ReadableRecord | BrokenRecord;

const RECORD_NAME = /^sh\.helm\.release\.v1\.(.+)\.v(\d+)$/;

/** One revision of a release; undefined if the object is not one of Helm's records. */
export function readRecord(object: JsonMap, unpack: Unpack, access?: Access): ReleaseRecord | undefined {
  const { kind, namespace, name } = identityOf(object);
  const [, release, revision] = RECORD_NAME.exec(name) ?? [];
  if (!release || (kind !== 'Secret' && kind !== 'ConfigMap')) return undefined;
  const named: RecordName = {
    storage: kind,
    storageNamespace: namespace,
    access,
    record: name,
    release,
    revision: Number(revision),
    status: statusWord(stringAt(object, 'metadata', 'labels', 'status')),
  };
  try {
    const content = contentOf(stringAt(object, 'data', 'release'), kind, unpack);
    return {
      ...named,
      status: statusWord(stringAt(content, 'info', 'status')),
      namespace: stringAt(content, 'namespace') || namespace,
      recordedMethod: recordedMethod(content),
      writers: listAt(object, 'metadata', 'managedFields').map((entry) => stringAt(entry, 'manager')),
      content,
    };
  } catch (error) {
    if (!(error instanceof FieldwiseError)) throw error;
    const message = `the release record ${label({ kind, namespace, name })} ${error.message}`;
    return { ...named, problem: { code: error.code, message } };
  }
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

function contentOf(encoded: string, storage: Storage, unpack: Unpack): JsonMap {
  if (!encoded) throw new FieldwiseError('CORRUPT_RECORD', 'has no data under the key "release"');
  if (encoded.startsWith('***')) throw new FieldwiseError('MASKED_RECORD', 'was masked when it was saved');
  const text = unpack(encoded, storage === 'Secret' ? 2 : 1);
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
