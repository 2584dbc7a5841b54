// From an ApplicationSet's generators to their rows.
import * as v from 'valibot';
import { flag, text, textMap, texts } from '../../../appliers/gitops/shape.ts';
import { FieldwiseError } from '../../../model/errors/errors.ts';
import { identityOf, label } from '../../../model/object/identity.ts';
import { canonicalJson } from '../../../model/object/json-text.ts';
import { selects } from '../../../model/object/selector.ts';
import {
  type Json,
  type JsonMap,
  at,
  equal,
  isEmpty,
  isList,
  isMap,
  listAt,
  mapAt,
  mapValues,
  omit,
  own,
  textOf,
} from '../../../model/object/value.ts';
import { asStringMap } from '../../../model/template/functions.ts';
import { MISSING_KEY } from '../../../model/template/render.ts';
import { parseYaml } from '../../../model/yaml/read.ts';
import { dataOf, isEncrypted } from '../flux/data.ts';
import { gitRows } from './git-generator.ts';
import { LOCAL_CLUSTER, findClusterSecrets } from './installation.ts';
import { type Expansion, badGenerator, flatten, mergeMaps, readGenerator, withValues } from './rows.ts';
import { ANY_MAP } from './spec.ts';
import { type Row, normalize } from './templates.ts';

const MAX_ROWS = 5000;
const MAX_NESTING = 2;
const MAPS = v.nullish(v.array(ANY_MAP), []);
const LIST = v.object({ elements: MAPS, elementsYaml: text });
const CLUSTERS = v.object({ selector: v.nullish(ANY_MAP, {}), values: textMap, flatList: flag });
const COMBINED = v.object({ generators: MAPS, mergeKeys: texts });

type Generate = (expansion: Expansion, stated: Json, depth: number) => Row[] | Promise<Row[]>;
const GENERATORS = new Map<string, Generate>([
  ['list', listRows],
  ['git', gitRows],
  ['clusters', clusterRows],
  ['matrix', matrixRows],
  ['merge', mergeRows],
]);

/** The kind of generator in an entry of `generators`. */
export function generatorName(expansion: Expansion, entry: JsonMap): string {
  const [name, second] = Object.keys(entry).filter((key) => key !== 'selector' && entry[key] !== null);
  if (!name || second) throw badGenerator(expansion, '*', 'must have one generator in each entry');
  return name;
}

/** `outer` is a row of the first generator of a matrix, which the second may use. */
export async function rowsOf(expansion: Expansion, entry: JsonMap, depth = 0, outer?: Row): Promise<Row[]> {
  const name = generatorName(expansion, entry);
  const generate = GENERATORS.get(name);
  if (!generate) {
    const { object, source } = expansion.set;
    throw new FieldwiseError(
      'GENERATOR_NOT_RUN',
      `${label(identityOf(object))} has a ${name} generator, whose result the repository does not tell`,
      {
        source,
        hint: `The generators that are run are ${[...GENERATORS.keys()].join(', ')}.`,
      },
    );
  }
  if (depth > MAX_NESTING) throw badGenerator(expansion, name, 'is nested too deeply: matrix and merge nest only once');
  const stated = entry[name] as Json;
  const rows = await generate(
    expansion,
    outer && isMap(stated) ? interpolate(expansion, stated, outer) : stated,
    depth,
  );
  checkCount(expansion, rows.length);
  const { selector } = entry;
  return selector ? rows.filter((row) => selects(selector, { metadata: { labels: flatten(row) } })) : rows;
}

export function checkCount({ set }: Expansion, count: number): void {
  if (count > MAX_ROWS)
    throw new FieldwiseError(
      'TOO_LARGE',
      `${label(identityOf(set.object))} generates more than ${MAX_ROWS} Applications`,
      { source: set.source },
    );
}

/** One of the `values` that needs more than the outer row is left for the generator's own rows to fill. */
function interpolate({ fill, fillText }: Expansion, stated: JsonMap, outer: Row): Json {
  const values = mapValues(mapAt(stated, 'values'), (value) => {
    try {
      return typeof value === 'string' ? fillText(value, outer, 'error') : value;
    } catch (error) {
      if (error instanceof FieldwiseError && error.code === MISSING_KEY) return value;
      throw error;
    }
  });
  return { ...mapAt(fill(omit(stated, 'values', 'template'), outer)), values };
}

function listRows(expansion: Expansion, stated: Json): Row[] {
  const { elements, elementsYaml } = readGenerator(expansion, 'list', LIST, stated);
  const more = parseYaml(elementsYaml, `elementsYaml in ${expansion.set.source.file}`) ?? [];
  if (!isList(more) || !more.every(isMap)) throw badGenerator(expansion, 'list.elementsYaml', 'must be a list of maps');
  const rowOf = (element: JsonMap): Row => {
    // A template can change its row, with `set`.
    if (expansion.isGo) return structuredClone(element);
    const values = [...Object.values(omit(element, 'values')), ...Object.values(mapAt(element, 'values'))];
    if (values.every((value) => typeof value === 'string')) return flatten(element);
    throw badGenerator(expansion, 'list.elements', 'may hold only strings, unless goTemplate is set');
  };
  return [...elements.map(rowOf), ...more].map(expansion.budget);
}

async function clusterRows(expansion: Expansion, stated: Json): Promise<Row[]> {
  const { context, isGo } = expansion;
  const { selector, values, flatList } = readGenerator(expansion, 'clusters', CLUSTERS, stated);
  const secrets = await findClusterSecrets(context);
  const selected = secrets.filter(({ object }) => selects(selector, object));
  const clusters = selected.map((secret): Row => {
    const data = dataOf(secret);
    const [name = '', server = '', project = ''] = ['name', 'server', 'project'].map((key) => data.get(key));
    if ([name, server, project].some(isEncrypted))
      throw new FieldwiseError('SOURCE_UNKNOWN', 'the name or the server in this cluster Secret is encrypted', {
        source: secret.source,
      });
    const metadata = mapValues(mapAt(secret.object, 'metadata'), (value, key) =>
      ['labels', 'annotations'].includes(key) && isMap(value) ? asStringMap({ ...value }) : undefined,
    );
    return { name, nameNormalized: normalize(name), server, project, ...(isGo ? { metadata } : flatten({ metadata })) };
  });
  const selectsAll = isEmpty(mapAt(selector, 'matchLabels')) && isEmpty(listAt(selector, 'matchExpressions'));
  if (selectsAll && !clusters.some(({ server }) => server === LOCAL_CLUSTER.server))
    clusters.push({ ...LOCAL_CLUSTER, nameNormalized: LOCAL_CLUSTER.name, project: '' });
  if (!selected.length) {
    const message = `the repository has no cluster Secret${secrets.length ? ' that its selector fits' : ''}, so the Applications for clusters that are registered elsewhere are not rendered`;
    context.caveat({ code: 'CLUSTERS_UNKNOWN', message });
  }
  const rows = [
    ...new Map(
      clusters.map((row) => [textOf(row['name']), expansion.budget(withValues(expansion, row, values))]),
    ).values(),
  ];
  return flatList ? [{ clusters: rows }] : rows;
}

async function matrixRows(expansion: Expansion, stated: Json, depth: number): Promise<Row[]> {
  const [first, second, third] = readGenerator(expansion, 'matrix', COMBINED, stated).generators;
  if (!first || !second || third) throw badGenerator(expansion, 'matrix', 'must have exactly two generators');
  const rows: Row[] = [];
  for (const outer of await rowsOf(expansion, first, depth + 1)) {
    for (const inner of await rowsOf(expansion, second, depth + 1, outer)) {
      const clash =
        !expansion.isGo &&
        Object.keys(inner).find((key) => Object.hasOwn(outer, key) && !equal(own(outer, key), own(inner, key)));
      if (clash) throw badGenerator(expansion, 'matrix', `gets two values for ${clash}`);
      checkCount(expansion, rows.push(expansion.budget(mergeMaps(inner, outer))));
    }
  }
  return rows;
}

async function mergeRows(expansion: Expansion, stated: Json, depth: number): Promise<Row[]> {
  const { generators, mergeKeys } = readGenerator(expansion, 'merge', COMBINED, stated);
  if (generators.length < 2 || !mergeKeys.length)
    throw badGenerator(expansion, 'merge', 'needs mergeKeys, and at least two generators');
  let merged: Map<string, Row> | undefined;
  for (const generator of generators) {
    const rows = await rowsOf(expansion, generator, depth + 1);
    const byKey = new Map(rows.map((row) => [canonicalJson(mergeKeys.map((key) => at(row, key) ?? null)), row]));
    if (byKey.size < rows.length)
      throw badGenerator(expansion, 'merge', 'has a generator in which two rows have the same mergeKeys');
    merged = merged ? new Map([...merged].map(([key, row]) => [key, mergeMaps(row, byKey.get(key) ?? {})])) : byKey;
  }
  return [...(merged?.values() ?? [])];
}
