import { FieldwiseError } from '../../../model/errors/errors.ts';
import { type Entry, entriesOf, formatEntries } from '../../../model/fields/entries.ts';
import type { Identity } from '../../../model/object/identity.ts';
import { type Json, at, isList, stringAt } from '../../../model/object/value.ts';

/** One object's entries before and after a repair. */
export interface Recorded extends Identity {
  readonly uid: string;
  readonly before: readonly Entry[];
  readonly after: readonly Entry[];
}

/** What it takes to undo one repair of any number of objects. It names fields, and holds none of their values. */
export interface UndoRecord {
  readonly command: string;
  readonly time: string;
  readonly server: string;
  readonly objects: readonly Recorded[];
}

export function formatRecord({ command, time, server, objects }: UndoRecord): string {
  const saved = objects.map((one) => ({ ...one, before: formatEntries(one.before), after: formatEntries(one.after) }));
  return `${JSON.stringify({ formatVersion: 1, command, time, server, objects: saved })}\n`;
}

export function parseRecord(text: string, file: string): UndoRecord {
  const fail = (problem: string): never => {
    throw new FieldwiseError('BAD_UNDO_RECORD', `${file} is not an undo record that this fieldwise reads: ${problem}`, {
      hint: 'Name the file that the repair printed, or name none to undo the latest repair of this cluster.',
    });
  };
  let record: Json;
  try {
    record = JSON.parse(text) as Json;
  } catch {
    return fail('it is not JSON');
  }
  if (at(record, 'formatVersion') !== 1) fail('its formatVersion is not 1');
  const objects = at(record, 'objects');
  const word = (value: Json, key: string): string => stringAt(value, key) || fail(`a ${key} is missing`);
  const entries = (managedFields: Json | undefined): readonly Entry[] =>
    (isList(managedFields) ? entriesOf({ metadata: { managedFields } }) : undefined) ?? fail('an entry is malformed');
  return {
    command: word(record, 'command'),
    time: word(record, 'time'),
    server: word(record, 'server'),
    objects: (isList(objects) ? objects : fail('it has no list of objects')).map((one) => ({
      apiVersion: word(one, 'apiVersion'),
      kind: word(one, 'kind'),
      namespace: stringAt(one, 'namespace'),
      name: word(one, 'name'),
      uid: word(one, 'uid'),
      before: entries(at(one, 'before')),
      after: entries(at(one, 'after')),
    })),
  };
}
