import { unsetFields } from '../../model/apiserver/decode/codec.ts';
import { fillsNestedFields } from '../../model/apiserver/defaults/fill.ts';
import { defaultersOf } from '../../model/apiserver/defaults/index.ts';
import { rulesFor } from '../../model/apiserver/kinds/index.ts';
import { normalize, normalizeValid } from '../../model/apiserver/normalize.ts';
import { withValuesAt } from '../../model/fields/edit.ts';
import { type Path, valueAt } from '../../model/fields/path.ts';
import { identityOf } from '../../model/object/identity.ts';
import { type Json, type JsonMap, at, equal, isList, isMap, mapValues, own, withAt } from '../../model/object/value.ts';
import type { Catalog } from '../../model/schema/catalog.ts';
import type { Resource } from '../../model/schema/resource.ts';
import { type Type, typeUnder } from '../../model/schema/type.ts';
import { withDropped } from '../diff/sides.ts';

const IDENTITY = new Set(['apiVersion', 'kind', 'metadata', 'metadata/name', 'metadata/namespace']);
/** These are kept even when empty, since a reader would miss their meaning. */
const KEPT_WHEN_EMPTY = new Set(['emptyDir', 'podSelector']);

type Steps = ReadonlySet<string | number>;

/**
 * A manifest without the fields that have their default values: the model stores the same object without them. One that
 * the server would refuse is left as it is.
 *
 * A write for each field is slow, so the fields are predicted from the rules of each struct, and one write confirms the
 * prediction. Only if that fails is each field tried. With `steps`, it may leave a map or a list as it is, unless
 * that is under one of these keys or indexes.
 */
export function stripDefaults(
  manifest: JsonMap,
  type: Type,
  catalog: Catalog,
  normalized = normalize(manifest, catalog),
  steps?: Steps,
): JsonMap {
  if (normalized.errors.length) return manifest;
  const stored = withDropped(normalized);
  const predicted = predict(manifest, stored, type, catalog.find(identityOf(manifest)), steps);
  if (equal(predicted, manifest)) return manifest;
  return isStoredAs(predicted, stored, catalog) ? predicted : stripByTrial(manifest, type, catalog);
}

function isStoredAs(manifest: JsonMap, stored: JsonMap, catalog: Catalog): boolean {
  const normalized = normalizeValid(manifest, catalog);
  return !normalized.errors.length && equal(withDropped(normalized), stored);
}

/** Whether a field must stay: it identifies the object, or it holds a field that is kept when empty. */
function mustStay(path: Path, value: Json): boolean {
  if (path.length <= 2 && IDENTITY.has((path as readonly string[]).join('/'))) return true;
  return KEPT_WHEN_EMPTY.has(path.at(-1) as string) || holdsKeptField(value);
}

function holdsKeptField(value: Json): boolean {
  if (isList(value)) return value.some(holdsKeptField);
  return (
    isMap(value) && Object.keys(value).some((key) => KEPT_WHEN_EMPTY.has(key) || holdsKeptField(value[key] as Json))
  );
}

/** Puts a value back among the structs that enclose it, and runs those of their rules that can fill it in. */
type Enclosing = (value: Json) => Json;

/** The manifest without each field that the server drops, or that the rules of its struct and those around it put back. */
function predict(
  manifest: JsonMap,
  storedRoot: JsonMap,
  rootType: Type,
  resource: Resource | undefined,
  steps?: Steps,
): JsonMap {
  const defaulters = resource?.origin === 'built-in' ? defaultersOf(resource.gates) : undefined;
  const path: (string | number)[] = [];

  function visit(
    step: string | number,
    sent: Json,
    stored: Json | undefined,
    type?: Type,
    enclosing?: Enclosing,
  ): Json {
    if (typeof sent !== 'object' || sent === null || !type || steps?.has(step) === false) return sent;
    path.push(step);
    // An item is judged as the only one of its list, which keeps the work linear in the list's length.
    const aroundItem = enclosing && ((item: Json) => enclosing([item]));
    const stripped = isList(sent)
      ? sent.map((item, index) =>
          visit(index, item, isList(stored) ? stored[index] : undefined, type.list?.item, aroundItem),
        )
      : struct(sent, isMap(stored) ? stored : {}, type, enclosing);
    path.pop();
    return stripped;
  }

  function struct(sent: JsonMap, stored: JsonMap, type: Type, enclosing: Enclosing | undefined): JsonMap {
    const fields = type.map?.fields;
    if (!fields?.size && type.map?.rest?.scalar === 'string') return sent;
    if (!fields?.size) return mapValues(sent, (child, key) => visit(key, child, own(stored, key), type.map?.rest));
    const unset = resource ? unsetFields(type, resource) : {};
    const defaulter = defaulters?.get(type.name ?? '');
    const withDefaults = (one: JsonMap): Json => {
      const filled = defaulter ? defaulter(one) : one;
      return enclosing ? enclosing(filled) : filled;
    };
    // The decoded struct before its defaults, less the fields that have been stripped so far.
    let rest = defaulter || enclosing ? { ...unset, ...mapValues(sent, (_, key) => own(stored, key)) } : undefined;
    let expected: Json | undefined;
    const reachesBelow = enclosing || (defaulter && fillsNestedFields(defaulter));

    const changes = new Map<string, Json | undefined>();
    // A deprecated alias sorts first, and so is stripped first.
    for (const key of rest ? Object.keys(sent).sort() : Object.keys(sent)) {
      const child = sent[key] as Json;
      const value = own(stored, key);
      const fallback = own(unset, key);
      const without = rest && withAt(rest, [key], fallback);
      const isImplied =
        fields.has(key) &&
        (value === undefined ||
          equal(value, fallback) ||
          (rest && without && equal(withDefaults(without), (expected ??= withDefaults(rest)))));
      if (isImplied && !mustStay([...path, key], child) && !isWorkloadLabels(key, value)) {
        rest = without;
        changes.set(key, undefined);
      } else if (typeof child === 'object') {
        // No kind fills anything into the spec of its pod template.
        const isApart = key === 'spec' && type.name === 'core.v1.PodTemplateSpec';
        const around =
          reachesBelow && !isApart ? (one: Json) => withDefaults(withAt(rest ?? {}, [key], one)) : undefined;
        const stripped = visit(key, child, value, typeUnder(type, key), around);
        if (stripped !== child) changes.set(key, stripped);
      }
    }
    return changes.size ? mapValues(sent, (child, key) => (changes.has(key) ? changes.get(key) : child)) : sent;
  }

  /** A Job's labels default to those of its pods, but a reader would miss them. */
  function isWorkloadLabels(key: string, value: Json | undefined): boolean {
    return (
      key === 'labels' && path.length === 1 && value !== undefined && at(manifest, 'spec', 'template') !== undefined
    );
  }

  const create = resource && rulesFor(resource).create;
  return struct(manifest, storedRoot, rootType, create && ((root) => create(root as JsonMap, root as JsonMap)));
}

/** The same by a write for each field. All occurrences of a field are tried at once. */
export function stripByTrial(manifest: JsonMap, type: Type, catalog: Catalog): JsonMap {
  const stored = withDropped(normalizeValid(manifest, catalog));
  return placesByField(manifest, type).reduce((current, places) => {
    const present = places.filter((path) => valueAt(current, path) !== undefined);
    if (!present.length) return current;
    const trial = withDropped(normalizeValid(withoutPaths(current, present), catalog));
    const restored = present.filter((path) => equal(valueAt(trial, path), valueAt(stored, path)));
    if (!restored.length) return current;
    const stripped = withoutPaths(current, restored);
    if (isStoredAs(stripped, stored, catalog)) return stripped;
    return restored.reduce((rest, path) => {
      const without = withoutPaths(rest, [path]);
      return isStoredAs(without, stored, catalog) ? without : rest;
    }, current);
  }, manifest);
}

/** The paths of each declared field, outer fields first. A deprecated alias sorts first, and so is stripped first. */
function placesByField(root: JsonMap, rootType: Type): Path[][] {
  const places = new Map<unknown, Path[]>();
  const visit = (value: Json, type: Type | undefined, path: Path): void => {
    if (isList(value)) value.forEach((item, index) => visit(item, type?.list?.item, [...path, index]));
    if (!isMap(value) || !type) return;
    for (const key of Object.keys(value).sort()) {
      const [here, child, field] = [[...path, key], value[key] as Json, type.map?.fields.get(key)];
      if (field && !places.has(field)) places.set(field, []);
      visit(child, typeUnder(type, key), here);
      if (field && !mustStay(here, child)) places.get(field)?.push(here);
    }
  };
  visit(root, rootType, []);
  return [...places.values()];
}

function withoutPaths(object: JsonMap, paths: readonly Path[]): JsonMap {
  const removals = paths.map((path) => ({ path, value: undefined }));
  return withValuesAt(object, removals) as JsonMap;
}
