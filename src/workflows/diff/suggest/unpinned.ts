// The values that a suggested rule must not test: secrets, and with the packaging preset what each release changes.
import type { Path } from '../../../model/fields/path.ts';
import { formatJson } from '../../../model/object/json-text.ts';
import { type Json, equal, isList, isMap, mapValues, own, textOf } from '../../../model/object/value.ts';
import { type MaskContext, maskForReport } from '../../redact/report.ts';
import { type ChangeFilter, isPackaging } from '../changes/filter.ts';
import type { DraftOperation } from './draft.ts';

export interface Unpinned extends MaskContext {
  /** Whether a value is a secret, or holds one. */
  readonly isSecret: (value: Json, path: Path) => boolean;
  readonly packaging: boolean;
}

export function unpinnedIn({ kind, sensitive, versions }: MaskContext, { preset }: ChangeFilter): Unpinned {
  const isSecret = (value: Json, path: Path): boolean =>
    !equal(maskForReport(value, path, { kind, sensitive, versions }), value);
  return { kind, sensitive, versions, isSecret, packaging: preset === 'packaging' };
}

interface Split {
  /** Tests the value of each part that may be tested, and only the existence of the others. */
  readonly match: readonly DraftOperation[];
  /** The fields whose values are not tested. */
  readonly blanks: readonly string[];
  /** The value with an empty string in each of those fields. */
  readonly blanked: Json;
}

/** Splits the value at a field into the parts that a rule may test and those that it may not. */
export function splitByPinning(root: Json, path: Path, field: string, unpinned: Unpinned, onOneSide: boolean): Split {
  const blanks: string[] = [];
  const followsRelease = (place: Path): boolean =>
    unpinned.packaging && (isPackaging(place) || (onOneSide && isImageOrChecksum(place)));

  function split(value: Json, masked: Json | undefined, place: Path, where: string): Omit<Split, 'blanks'> {
    if (!isMap(value) && !isList(value)) {
      if (value === masked && !followsRelease(place)) return { match: holds(where, value), blanked: value };
      blanks.push(where);
      return { match: [{ op: 'remove', path: where }], blanked: '' };
    }
    const found = blanks.length;
    const matches: (readonly DraftOperation[])[] = [];
    const part = (child: Json, step: string | number): Json => {
      const shown = isList(masked) ? masked[Number(step)] : isMap(masked) ? own(masked, String(step)) : undefined;
      const { match, blanked } = split(child, shown, [...place, step], `${where}[${formatJson(step)}]`);
      matches.push(match);
      return blanked;
    };
    const blanked = isList(value) ? value.map(part) : mapValues(value, part);
    return { match: blanks.length === found ? holds(where, value) : matches.flat(), blanked };
  }
  return { ...split(root, maskForReport(root, path, unpinned), path, field), blanks };
}

/** Images and checksums change with every release, so a rule for a value that only one side has does not test them. */
function isImageOrChecksum(path: Path): boolean {
  const key = path.at(-1);
  if (key === 'image') return /containers$/i.test(textOf(path.at(-3)));
  return path.at(-2) === 'annotations' && textOf(key).startsWith('checksum/');
}

/** The match operations that test a field for exactly this value. */
export function holds(path: string, value: Json): DraftOperation[] {
  const test = { op: 'test', path, value } as const;
  // A test for null passes where the key is missing, too.
  return value === null ? [{ op: 'remove', path }, test] : [test];
}
