// The smallest patches that make two manifests equal as written, when they run on both.
import type { Path } from '../../../model/fields/path.ts';
import { groupBy } from '../../../model/object/group-by.ts';
import { formatJson } from '../../../model/object/json-text.ts';
import {
  type Json,
  type JsonList,
  type JsonMap,
  at,
  equal,
  isList,
  isMap,
  own,
  stringAt,
  withAt,
} from '../../../model/object/value.ts';
import { programOf } from '../pairs/similarity.ts';
import type { DraftOperation } from './draft.ts';
import { type Unpinned, holds, splitByPinning } from './unpinned.ts';

/** One difference and the steps that remove it. Its match tests the exact value, so that it hides no other difference. */
export interface Edit {
  readonly path: Path;
  readonly name: string;
  readonly match: readonly DraftOperation[];
  readonly steps: readonly DraftOperation[];
}

/** A list's items by their names. */
type Items = ReadonlyMap<string, Json>;

interface Place {
  readonly path: Path;
  /** The path as a FIELD that matches no other field. */
  readonly field: string;
}

/** Each step copies the value that it edits. If one value needs more steps than this, one rule replaces it whole. */
const MAX_STEPS = 200;

export function editsBetween(left: JsonMap, right: JsonMap, unpinned: Unpinned): Edit[] {
  function visit(old: Json | undefined, now: Json | undefined, place: Place): Edit[] {
    if (equal(old, now)) return [];
    const edits = visitParts(old, now, place);
    if (!edits) return whole(old, now, place);
    // Rules match an object by its metadata, so that is never replaced whole.
    if (edits.flatMap(({ steps }) => steps).length <= MAX_STEPS || place.field === '.metadata') return edits;
    return whole(old, now, place).map((edit) => ({
      ...edit,
      name: `${edit.name}, in too many places for a rule each`,
    }));
  }

  /** Compares two maps by key, or two lists by item name. Undefined for any other values. */
  function visitParts(old: Json | undefined, now: Json | undefined, place: Place): Edit[] | undefined {
    if (isMap(old) && isMap(now)) return visitKeys(old, now, place);
    if (unpinned.sensitive && holdsSecret(old, now, place)) {
      // Key by key, so that a change to another key still shows.
      if (isMap(old) && now === undefined) return [...visitKeys(old, {}, place), removal(place, place.field, {}, true)];
      if (isMap(now) && old === undefined)
        return [...visitKeys({}, now, place), removal(place, place.field, {}, false)];
      return undefined;
    }
    const names = isList(old) && isList(now) && [namesOf(old), namesOf(now)];
    if (!names || !names[0] || !names[1]) return undefined;
    const hasSecretName = [...names[0].keys(), ...names[1].keys()].some((name) =>
      unpinned.isSecret({ name }, [...place.path, 0]),
    );
    return hasSecretName ? undefined : visitItems(names[0], names[1], place);
  }

  function holdsSecret(old: Json | undefined, now: Json | undefined, { path }: Place): boolean {
    return [old, now].some((value) => value !== undefined && unpinned.isSecret(value, path));
  }

  function whole(old: Json | undefined, now: Json | undefined, place: Place): Edit[] {
    const onOneSide = old === undefined || now === undefined;
    const hasParts = [old, now].every((value) => value === undefined || isMap(value) || isList(value));
    if ((unpinned.sensitive || !hasParts) && holdsSecret(old, now, place))
      return [secretEdit(place, !onOneSide && !isMap(old))];
    // Removing the field from the right could empty a selector or break its match with the pod template, so add it
    // instead.
    if (old === undefined && now !== undefined && isSelecting(place.path, right) && !holdsSecret(old, now, place))
      return [addition(place, now)];
    if (onOneSide) return withoutOneSided(place, place.field, old ?? now ?? null, now === undefined);
    const [before, after] = [blanking(old, place, false), blanking(now, place, false)];
    const steps = [{ op: 'replace', path: place.field, value: after.value } as const];
    const edit = { path: place.path, name: `${place.field} differs`, match: holds(place.field, before.value), steps };
    return [...before.edits, ...after.edits, ...(equal(before.value, after.value) ? [] : [edit])];
  }

  /** An edit that sets the secret or unpinned parts of a value to empty strings, and the value after that edit. */
  function blanking(value: Json, { path, field }: Place, onOneSide: boolean): { value: Json; edits: Edit[] } {
    const { match, blanks, blanked } = splitByPinning(value, path, field, unpinned, onOneSide);
    const steps = blanks.map((blank) => ({ op: 'replace', path: blank, value: '' }) as const);
    const name = `${field} differs (any value passes for ${blanks.map((one) => one.slice(field.length) || 'it').join(', ')})`;
    return { value: blanked, edits: steps.length ? [{ path, name, match, steps }] : [] };
  }

  function withoutOneSided(place: Place, where: string, value: Json, onLeft: boolean): Edit[] {
    const blanked = blanking(value, place, true);
    return [...blanked.edits, removal(place, where, blanked.value, onLeft)];
  }

  function visitKeys(old: JsonMap, now: JsonMap, { path, field }: Place): Edit[] {
    const keys = [...new Set([...Object.keys(old), ...Object.keys(now)])].sort();
    // `.a.b` would also match a key `a.b` beside `a`.
    const stems = new Set(keys.filter((key) => key.includes('.')).map((key) => key.split('.')[0]));
    // Maps may nest 1,000 deep, and `flatMap` would take too much stack for that.
    const byKey: Edit[][] = [];
    for (const key of keys) {
      const step = /^[\w-]+$/.test(key) && !stems.has(key) ? `.${key}` : `[${formatJson(key)}]`;
      byKey.push(visit(own(old, key), own(now, key), { path: [...path, key], field: field + step }));
    }
    return byKey.flat();
  }

  function visitItems(written: Items, now: Items, list: Place): Edit[] {
    const placeOf = (name: string): Place => ({
      path: [...list.path, { name }],
      field: `${list.field}[name=${formatJson(name)}]`,
    });
    const newNames = renamedContainers(written, now);
    const renames = [...newNames].map(([from, to]): Edit => {
      const field = `${placeOf(from).field}.name`;
      const steps = [{ op: 'replace', path: field, value: to } as const];
      return {
        path: placeOf(to).path,
        name: `${placeOf(from).field} is named ${to}`,
        match: holds(field, from),
        steps,
      };
    });
    const old: Items = new Map(
      [...written].map(([from, item]) => {
        const name = newNames.get(from);
        return name === undefined ? [from, item] : [name, withAt(item as JsonMap, ['name'], name)];
      }),
    );
    // Items are removed by index, so that moving one is a new difference, and last first, so that the indexes stay
    // valid.
    const extras = (side: typeof old, other: typeof old): Edit[] =>
      [...side]
        .map(([name, item], index) =>
          other.has(name) ? [] : withoutOneSided(placeOf(name), `${list.field}[${index}]`, item, side === old),
        )
        .reverse()
        .flat();
    const shared = [...old.keys()].filter((name) => now.has(name));
    const wanted = [...now.keys()].filter((name) => old.has(name));
    return [
      ...renames,
      ...shared.flatMap((name) => visit(old.get(name), now.get(name), placeOf(name))),
      ...extras(old, now),
      ...extras(now, old),
      ...(equal(shared, wanted) ? [] : [reordering(shared, wanted, list)]),
    ];
  }

  return visitKeys(left, right, { path: [], field: '' });
}

/** An edit that blanks or removes a secret value without testing it, so that the rule does not contain it. */
function secretEdit({ path, field }: Place, blank: boolean): Edit {
  const exists = { op: 'remove', path: field } as const;
  const step = blank ? ({ op: 'replace', path: field, value: '' } as const) : exists;
  return { path, name: `${field} differs (a secret: any value passes)`, match: [exists], steps: [step] };
}

function removal({ path, field }: Place, where: string, value: Json, onLeft: boolean): Edit {
  const name = `${field} is only on the ${onLeft ? 'left' : 'right'}`;
  return { path, name, match: holds(where, value), steps: [{ op: 'remove', path: where }] };
}

function addition({ path, field }: Place, value: Json): Edit {
  const match = [{ op: 'test', path: field, value: null } as const];
  return { path, name: `${field} is only on the right`, match, steps: [{ op: 'replace', path: field, value }] };
}

/** Whether a path leads into a selector, or to a label of the pod template that the object's selector asks for. */
export function isSelecting(path: Path, object: JsonMap): boolean {
  if (path.slice(0, -1).some((step) => typeof step === 'string' && /^(?!node)\w*selector$/i.test(step))) return true;
  const key = path.at(-1);
  if (typeof key !== 'string' || !equal(path.slice(0, -1), ['spec', 'template', 'metadata', 'labels'])) return false;
  const selector = at(object, 'spec', 'selector');
  return (at(selector, 'matchLabels', key) ?? at(selector, key)) !== undefined;
}

/** The new name of each container that is replaced by exactly one other container with the same image name. */
function renamedContainers(old: Items, now: Items): Map<string, string> {
  const byProgram = (side: Items, other: Items): Map<string, (readonly [string, Json])[]> =>
    groupBy(
      [...side].filter(([name, item]) => !other.has(name) && stringAt(item, 'image')),
      ([, item]) => programOf(stringAt(item, 'image')),
    );
  const added = byProgram(now, old);
  return new Map(
    [...byProgram(old, now)].flatMap(([program, [from, ...others]]) => {
      const [to, ...otherMatches] = added.get(program) ?? [];
      return from && to && !others.length && !otherMatches.length ? [[from[0], to[0]] as const] : [];
    }),
  );
}

function reordering(from: readonly string[], to: readonly string[], { path, field }: Place): Edit {
  const order = [...from];
  const steps: DraftOperation[] = [];
  for (const [index, name] of to.entries()) {
    if (steps.length > MAX_STEPS) break;
    const found = order.indexOf(name, index);
    if (found === index) continue;
    order.splice(index, 0, ...order.splice(found, 1));
    steps.push({ op: 'move', from: `${field}[${found}]`, path: `${field}[${index}]` });
  }
  const match = from.flatMap((name, index) => holds(`${field}[${index}].name`, name));
  return { path, name: `${field} is in another order`, match, steps };
}

/** A list's items by their names, if each has its own. */
function namesOf(list: JsonList): Items | undefined {
  const named = new Map(
    list.flatMap((item) => (typeof at(item, 'name') === 'string' ? [[at(item, 'name') as string, item]] : [])),
  );
  return named.size === list.length ? named : undefined;
}
