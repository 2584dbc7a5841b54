// Masking for every report: all the values of a sensitive object, and the credentials in any other.
import { type Path, formatPath } from '../../model/fields/path.ts';
import { type Json, equal, isMap, stringAt, textOf } from '../../model/object/value.ts';
import type { Change } from '../diff/changes/changes.ts';
import type { Place } from '../ownership/subject/places.ts';
import { isInCredentialArgs } from './credential-names.ts';
import { type Hide, maskText, mentionsSecretLikeKind } from './credential-text.ts';
import { replaceCredentials } from './credentials.ts';
import { MASK, maskValue } from './mask.ts';

/** What masking needs to know about the object that a value is in. Each object of a report has both fields. */
export interface MaskContext {
  readonly kind: string;
  readonly sensitive: boolean;
  /** The whole object, in which a container's `command` may show that its `args` hold a credential. */
  readonly versions?: readonly Json[];
}

/** An object in which no field is secret merely because of its path. */
export const PLAIN_OBJECT: MaskContext = { kind: 'ConfigMap', sensitive: false };

const isNamed = (path: Path, { versions }: MaskContext): boolean => !!versions && isInCredentialArgs(path, versions);

/** The value at a path of an object, as a report may show it. A whole object has the empty path. */
export function maskForReport(value: Json, path: Path, object: MaskContext, mask: string = MASK.plain): Json {
  const masked = replaceCredentials(value, path, object.kind, () => mask, isNamed(path, object));
  return object.sensitive ? maskValue(masked, path, mask) : masked;
}

/** The credentials in the value at a path of an object. */
export function credentialsIn(value: Json, path: Path, kind: string): string[] {
  const found: string[] = [];
  replaceCredentials(value, path, kind, (credential) => (found.push(credential), credential));
  return found;
}

/** Masks the credentials in a part of a report that has no field values: in messages, commands and list item keys. */
export function maskInMessages<T>(part: T): T {
  return replaceCredentials(part as Json, [], PLAIN_OBJECT.kind, () => MASK.plain) as T;
}

/** Masks the credentials in a path. A step that identifies a list item holds some of the item's values. */
export function maskPlace<T extends Place>(place: T, object: MaskContext, outer: Path = []): T {
  if (!place.path.some(isMap)) return place;
  const path = place.path.map((step, depth) => {
    if (!isMap(step)) return step;
    const list = [...outer, ...place.path.slice(0, depth)];
    // A set's member is judged by the name of its list.
    const member = step['='];
    return member === undefined
      ? (maskForReport(step, [...list, 0], object) as typeof step)
      : { '=': maskForReport(member, [...list, 0], object) };
  });
  return equal(path, place.path) ? place : { ...place, field: formatPath(path), path };
}

type Sides<T> = readonly [before: T, after: T];

/** Masks two versions of something. A credential that both have gets the same mask, so only what changed differs. */
function maskVersions<T extends Json>(versions: Sides<T>, replace: (version: T, hide: Hide) => T): Sides<T> {
  const seen = versions.map((version) => {
    const found = new Set<string>();
    replace(version, (credential, name) => (found.add(`${name}\0${credential}`), credential));
    return found;
  });
  if (seen.every(({ size }) => !size)) return versions;
  const masked = (isShared: (key: string) => boolean): Sides<T> => {
    const hideAs =
      (mask: string): Hide =>
      (credential, name) =>
        isShared(`${name}\0${credential}`) ? MASK.plain : mask;
    return [replace(versions[0], hideAs(MASK.before)), replace(versions[1], hideAs(MASK.after))];
  };
  const sides = masked((key) => seen.every((found) => found.has(key)));
  // If two credentials swapped places, the masked sides would be equal and hide the change.
  return equal(...sides) && !equal(...versions) ? masked(() => false) : sides;
}

/** Two versions of a text of any format. */
export function maskTexts(before: string, after: string): Sides<string> {
  return maskVersions([before, after], (text, hide) => replaceCredentials(text, [], PLAIN_OBJECT.kind, hide) as string);
}

/** Masks a change's path, and its old and new values under these keys. `outer` is the path of an enclosing string. */
export function maskSides<
  K extends string,
  T extends Place & { readonly [key in K]?: Json } & Pick<Change, 'credential'>,
>(place: T, [oldKey, newKey]: Sides<K>, object: MaskContext, outer: Path = []): T {
  const path = [...outer, ...place.path];
  const [old, now]: (Json | undefined)[] = [place[oldKey], place[newKey]];
  const replace = (value: Json, hide: Hide): Json =>
    replaceCredentials(value, path, object.kind, hide, place.credential ?? isNamed(path, object));
  const both = old !== undefined && now !== undefined;
  const hide = (value: Json | undefined, mask: string): Json | undefined =>
    value === undefined ? value : replace(value, () => mask);
  let [before, after] = [hide(old, both ? MASK.before : MASK.plain), hide(now, both ? MASK.after : MASK.plain)];
  // Where a credential is only a part of both values, it may be the same in both.
  if (both && before !== old && after !== now && before !== MASK.before)
    [before, after] = maskVersions([old, now], replace);
  if (object.sensitive) {
    before = before === undefined ? before : maskValue(before, path, both ? MASK.before : MASK.plain);
    after = after === undefined ? after : maskValue(after, path, both ? MASK.after : MASK.plain);
  }
  const named = maskPlace(place, object, outer);
  // Most changes hold no secret, and copying each would slow a large diff.
  if (before === old && after === now) return named;
  return { ...named, ...(old !== undefined && { [oldKey]: before }), ...(now !== undefined && { [newKey]: after }) };
}

/** The changes of one object. */
export function maskChanges<T extends Change>(changes: readonly T[], object: MaskContext, outer: Path = []): T[] {
  const containers = changes.filter(({ before, after }) => stringAt(before ?? after, 'image'));
  const removed = containers.filter(({ type }) => type === 'removed');
  const added = containers.filter(({ type }) => type === 'added');
  const replaced = new Map<Change, Partial<Change>>();
  if (removed.length && added.length && !object.sensitive) {
    // A report compares a container with the one that takes its place, so their masks must show what changed.
    const [old, now] = maskVersions<readonly Json[]>(
      [removed.map(({ before }) => before ?? null), added.map(({ after }) => after ?? null)],
      (items, hide) => replaceCredentials(items, [...outer, ...(added[0]?.path ?? [])], object.kind, hide) as Json[],
    );
    for (const [index, change] of removed.entries()) replaced.set(change, { before: old[index] });
    for (const [index, change] of added.entries()) replaced.set(change, { after: now[index] });
  }
  return changes.map((change) => {
    const masked = maskChange(change, object, outer);
    return replaced.has(change) ? { ...masked, ...replaced.get(change) } : masked;
  });
}

function maskChange<T extends Change>(change: T, object: MaskContext, outer: Path): T {
  const { within } = change;
  const isPublic = !within || maskForReport(within, [...outer, ...change.path], object) === within;
  const sides = maskSides(isPublic ? change : { ...change, within: undefined }, ['before', 'after'], object, outer);
  if (!sides.inside && !sides.follows) return sides;
  const { inside, follows, ...masked } = sides;
  const isMask = (side: Json | undefined): boolean => Object.values<unknown>(MASK).includes(side);
  // The keys inside a credential are secret too, and so is the fact that it equals an object's name.
  if (isMask(masked.before) || isMask(masked.after)) return masked as T;
  const hidesChange = typeof masked.after === 'string' && masked.after.includes(MASK.after);
  const holdsSecretKind = inside && [change.before, change.after].some((text) => mentionsSecretLikeKind(textOf(text)));
  const document = holdsSecretKind ? { ...object, kind: `${object.kind} with a Secret` } : object;
  return {
    ...masked,
    ...(inside && {
      inside: { ...inside, changes: maskChanges(inside.changes, document, [...outer, ...change.path]) },
    }),
    ...(follows && !hidesChange && { follows }),
  } as T;
}

/** Masks another program's message: whatever looks like a credential, and the credentials that it was sent. */
export function maskMessage(message: string, credentials: readonly string[] = []): string {
  return credentials
    .filter(({ length }) => length > 3)
    .flatMap((credential) => [credential, JSON.stringify(credential).slice(1, -1)])
    .reduce(
      (text, credential) => text.replaceAll(credential, MASK.plain),
      maskText(message, () => MASK.plain),
    );
}
