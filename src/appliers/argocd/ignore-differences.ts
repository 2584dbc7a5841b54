import { asServed } from '../../model/apiserver/decode/versions.ts';
import { withoutBookkeeping } from '../../model/apiserver/normalize.ts';
import { withValueAt } from '../../model/fields/edit.ts';
import { entriesOf } from '../../model/fields/entries.ts';
import { intersection, leaves, unionOf } from '../../model/fields/field-set.ts';
import { pathOf } from '../../model/fields/fields-v1.ts';
import { LAST_APPLIED_PATH } from '../../model/fields/last-applied.ts';
import { type Path, valueAt } from '../../model/fields/path.ts';
import { compare } from '../../model/merge/compare.ts';
import { applyMergePatch, createMergePatch } from '../../model/merge/merge-patch.ts';
import { applyStrategicPatch } from '../../model/merge/strategic/apply.ts';
import { threeWayStrategicPatch } from '../../model/merge/strategic/create.ts';
import { PatchError } from '../../model/merge/strategic/directives.ts';
import { type Identity, groupOf, identityOf } from '../../model/object/identity.ts';
import {
  type Json,
  type JsonMap,
  equal,
  isList,
  isMap,
  mapAt,
  mapValues,
  omit,
  own,
  withAt,
} from '../../model/object/value.ts';
import type { Catalog } from '../../model/schema/catalog.ts';
import type { Resource } from '../../model/schema/resource.ts';
import type { Location } from '../../model/yaml/read.ts';
import type { Ignored } from '../flow.ts';
import { withoutPointers } from '../gitops/pointer.ts';

/** One item of `ignoreDifferences`. An empty name or namespace matches every object. */
export interface IgnoreRule {
  readonly group: string;
  readonly kind: string;
  readonly name: string;
  readonly namespace: string;
  readonly jsonPointers: readonly string[];
  readonly jqPathExpressions: readonly string[];
  readonly managedFieldsManagers: readonly string[];
}

export function rulesFor(rules: readonly IgnoreRule[], { apiVersion, kind, name, namespace }: Identity): IgnoreRule[] {
  return rules.filter(
    (rule) =>
      (!rule.name || rule.name === name) &&
      (!rule.namespace || rule.namespace === namespace) &&
      fitsGlob(rule.group, groupOf(apiVersion)) &&
      fitsGlob(rule.kind, kind),
  );
}

interface Sides {
  readonly resource: Resource;
  /** The live object in the manifest's version, without its status and the metadata that the server sets. */
  readonly live: JsonMap;
  readonly strip: (object: JsonMap) => JsonMap;
}

function sidesOf(manifest: JsonMap, stored: JsonMap, catalog: Catalog, all: readonly IgnoreRule[]): Sides {
  const rules = rulesFor(all, identityOf(manifest));
  const resource = catalog.findOrGuess(identityOf(manifest), stored);
  const live = comparable(asServed(stored, resource, catalog));
  const trusted = rules.flatMap((rule) => rule.managedFieldsManagers);
  const owned = (entriesOf(stored) ?? []).flatMap((entry) => (trusted.includes(entry.manager) ? entry.fields : []));
  // A manager's field is ignored only where both sides have it, with different values.
  const disputed = leaves(intersection(unionOf(owned), compare(live, manifest, resource.type).written))
    .map(pathOf)
    .filter((path) => valueAt(live, path) !== undefined);
  return { resource, live, strip: (object) => rules.reduce(withoutRule, withoutPlaces(object, disputed)) };
}

function withoutRule(object: JsonMap, rule: IgnoreRule): JsonMap {
  return rule.jqPathExpressions.reduce(
    (rest, expression) => withoutPlaces(rest, parseJqPath(expression)?.(rest).reverse() ?? []),
    withoutPointers(object, rule.jsonPointers),
  );
}

/** What the rules ignore in a live object; undefined if none of them is about it. */
export function ignoredByRules(all: readonly IgnoreRule[], live: JsonMap, isRespected: boolean): Ignored | undefined {
  const rules = rulesFor(all, identityOf(live));
  if (!rules.length) return undefined;
  const managers = rules.flatMap((rule) => rule.managedFieldsManagers);
  return { strip: (object) => rules.reduce(withoutRule, object), managers, isRespected };
}

function withoutPlaces(object: JsonMap, places: readonly Path[]): JsonMap {
  return places.reduce((rest, place) => withValueAt(rest, place, undefined) as JsonMap, object);
}

function comparable(object: JsonMap): JsonMap {
  return withAt(withoutBookkeeping(omit(object, 'status')), LAST_APPLIED_PATH, undefined);
}

/** Whether the result of an apply differs from the live object only in ignored fields. */
export function isInSync(applied: JsonMap, stored: JsonMap, catalog: Catalog, rules: readonly IgnoreRule[]): boolean {
  const { resource, live, strip } = sidesOf(applied, stored, catalog, rules);
  const [old, now] = [live, comparable(asServed(applied, resource, catalog))].map((one) =>
    strip(withAt(one, ['metadata', 'annotations'], mapAt(one, 'metadata', 'annotations'))),
  );
  return equal(old, now);
}

/**
 * The manifest that is sent under `RespectIgnoreDifferences`, with the live value in each ignored field. Argo CD copies
 * them with a patch, so a list without a merge key (any list of a custom resource) is copied whole.
 */
export function withLiveValues(
  manifest: JsonMap,
  stored: JsonMap,
  catalog: Catalog,
  rules: readonly IgnoreRule[],
): JsonMap {
  const { resource, live, strip } = sidesOf(manifest, stored, catalog, rules);
  const [bareManifest, bareLive] = [strip(manifest), strip(live)];
  try {
    const patched =
      resource.origin === 'built-in'
        ? applyStrategicPatch(bareManifest, threeWayStrategicPatch(live, live, bareLive, resource.type), resource.type)
        : (applyMergePatch(bareManifest, createMergePatch(bareLive, live)) as JsonMap);
    return onlyIgnored(patched, manifest, bareManifest, bareLive);
  } catch (error) {
    // If a list cannot be patched, the manifest is sent unchanged and the apply reports the error.
    if (error instanceof PatchError) return manifest;
    throw error;
  }
}

/** Keeps the patch's changes only in values that are ignored in whole or in part, and restores the rest. */
function onlyIgnored(patched: JsonMap, manifest: JsonMap, bareManifest: JsonMap, bareLive: JsonMap): JsonMap {
  return mapValues({ ...patched, ...manifest }, (_, key): Json | undefined => {
    const [value, stated, bare] = [patched, manifest, bareManifest].map((one) => own(one, key));
    if (stated === undefined) return own(bareLive, key) === undefined ? value : undefined;
    if (isMap(value) && isMap(stated) && isMap(bare)) return onlyIgnored(value, stated, bare, mapAt(bareLive, key));
    return equal(bare, stated) ? stated : value;
  });
}

// The jq paths that people write in `ignoreDifferences`: keys, indexes, `[]`, and `select` on one equal value.

type Stage = (place: Location, root: Json) => Location[];

const STRING = String.raw`"(?:[^"\\\p{C}]|\\["\\/])*"`;
const NAME = String.raw`[A-Za-z_]\w*`;
const TOKEN = new RegExp(
  String.raw`\s*(?:\.(?<name>${NAME})|\.(?<quoted>${STRING})|\.?\[\s*(?<index>${STRING}|0|[1-9]\d*|)\s*\]|` +
    String.raw`\|\s*select\(\s*(?<subject>(?:\.${NAME})+)\s*(?<sign>[=!]=)\s*(?<value>${STRING}|0|-?[1-9]\d*|true|false|null)\s*\)|` +
    String.raw`\|(?=\s*\.))\??\s*`,
  'guy',
);

/** Compiles a jq path into a function that finds its matches; undefined if the expression is not supported. */
export function parseJqPath(expression: string): ((root: Json) => Location[]) | undefined {
  const tokens = [...expression.matchAll(TOKEN)];
  if (!/^\s*\./.test(expression) || tokens.map(([whole]) => whole).join('') !== expression) return undefined;
  const stages = tokens.map(({ groups = {} }) => stageOf(groups));
  return (root) =>
    stages
      .reduce<Location[]>((places, stage) => places.flatMap((place) => stage(place, root)), [[]])
      .filter((place) => valueAt(root, place) !== undefined);
}

function stageOf({ name, quoted, index, subject, sign, value = '' }: Partial<Record<string, string>>): Stage {
  if (subject) {
    const [keys, wanted] = [subject.split('.').slice(1), JSON.parse(value) as Json];
    return (place, root) =>
      equal(valueAt(root, [...place, ...keys]) ?? null, wanted) === (sign === '==') ? [place] : [];
  }
  if (index === '') {
    return (place, root) => {
      const parent = valueAt(root, place);
      const steps = isList(parent) ? [...parent.keys()] : isMap(parent) ? Object.keys(parent) : [];
      return steps.map((step) => [...place, step]);
    };
  }
  const literal = quoted ?? index;
  const step = literal === undefined ? name : (JSON.parse(literal) as string | number);
  return (place) => [step === undefined ? place : [...place, step]];
}

/** Whether a text fits one of Argo CD's globs, with `*`, `?` and `{a,b}`. */
export function fitsGlob(glob: string, text: string): boolean {
  const source = glob.replace(/\{([^{}]*)\}|[^{]+|\{/g, (part, choices: string | undefined) =>
    choices === undefined ? expressionOf(part) : `(?:${choices.split(',').map(expressionOf).join('|')})`,
  );
  return new RegExp(`^${source}$`).test(text);
}

function expressionOf(part: string): string {
  return part
    .replace(/[^\w*?]/g, '\\$&')
    .replace(/\*+/g, '.*')
    .replaceAll('?', '.');
}
