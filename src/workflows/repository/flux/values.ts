// The values that helm-controller gives to Helm.
import * as v from 'valibot';
import { text, flag, readShape, invalidSetting } from '../../../appliers/gitops/shape.ts';
import { FieldwiseError } from '../../../model/errors/errors.ts';
import { type Manifest, identityOf, label } from '../../../model/object/identity.ts';
import {
  type Json,
  type JsonMap,
  at,
  integer,
  isList,
  isMap,
  mapAt,
  mapValues,
  omit,
  own,
  textsIn,
} from '../../../model/object/value.ts';
import { parseYaml } from '../../../model/yaml/read.ts';
import type { AppContext } from '../app.ts';
import { dataOf, isEncrypted, standInFor } from './data.ts';

const VALUES_FROM = v.nullish(
  v.array(
    v.object({ kind: v.string(), name: v.string(), valuesKey: text, targetPath: text, optional: flag, literal: flag }),
  ),
  [],
);
const MAX_INDEX = 65536;
const MIN_SECRET = 6;

type Step = string | number;

/** Maps merge, and anything else is replaced. A null stays, for Helm to remove the chart's default. */
export function mergeValues(weaker: JsonMap, stronger: JsonMap): JsonMap {
  const merge = (value: Json, key: string): Json => {
    const earlier = own(weaker, key);
    return isMap(value) && isMap(earlier) ? mergeValues(earlier, value) : value;
  };
  return { ...weaker, ...mapValues(stronger, merge) };
}

interface ReleaseValues {
  readonly values: JsonMap;
  readonly standIns: readonly string[];
  readonly ciphertexts: ReadonlyMap<string, string>;
  /** The texts that came from Secrets, less those so short that any object may have them. */
  readonly secrets: readonly string[];
}

/** `valuesFrom` in order, and then `values`. */
export function releaseValues(definition: Manifest, context: AppContext): ReleaseValues {
  const { namespace } = identityOf(definition.object);
  const entries = readShape(VALUES_FROM, at(definition.object, 'spec', 'valuesFrom'), definition, [
    'spec',
    'valuesFrom',
  ]);
  const sources = entries.map((entry) => context.objects.find(entry.kind, namespace, entry.name));
  const standIns = new Set<string>();
  const ciphertexts = new Map<string, string>();
  const reveal = (value: Json, name: string): Json => {
    if (isList(value)) return value.map((item) => reveal(item, name));
    if (isMap(value)) return mapValues(value, reveal);
    if (typeof value !== 'string' || !isEncrypted(value)) return value;
    const standIn = standInFor(name);
    standIns.add(standIn);
    // Keys of one name at different places share a stand-in.
    ciphertexts.set(standIn, (ciphertexts.get(standIn) ?? '') + value);
    return standIn;
  };
  let inline = mapAt(definition.object, 'spec', 'values');
  let values: JsonMap = {};
  const secrets: string[] = [];
  for (const [index, entry] of entries.entries()) {
    const key = entry.valuesKey || 'values.yaml';
    const place = `the key ${key} of ${label({ ...entry, namespace })}`;
    const source = sources[index];
    const content = source && dataOf(source).get(key);
    if (content === undefined && entry.optional) continue;
    if (entry.targetPath) {
      const steps = stepsOf(entry.targetPath, definition);
      if (source && content === undefined) throw unknownValues(place, 'which that object lacks');
      // One value of a known place can be stood in for, as an encrypted one is.
      const name = String(steps.findLast((step) => typeof step === 'string'));
      if (content === undefined) standIns.add(standInFor(name));
      const value =
        content === undefined
          ? standInFor(name)
          : isEncrypted(content)
            ? reveal(content, name)
            : entry.literal
              ? content
              : typed(content);
      // The inline values come last, but the controller writes into those of their maps that no earlier entry has.
      const keys = steps.slice(
        0,
        steps.findIndex((step, depth) => typeof step === 'number' || depth === steps.length - 1),
      );
      if (keys.length && at(values, ...(keys as string[])) === undefined)
        inline = withStep(inline, steps, value) as JsonMap;
      values = withStep(values, steps, value) as JsonMap;
      if (source?.sensitive) secrets.push(...longTexts(value));
      continue;
    }
    if (content === undefined) throw unknownValues(place, 'which no app renders');
    const parsed = parseYaml(content, place) ?? {};
    if (!isMap(parsed)) throw unknownValues(place, isEncrypted(content) ? 'which is encrypted' : 'which is not a map');
    if (source?.sensitive) secrets.push(...longTexts(parsed));
    values = mergeValues(values, reveal(isEncrypted(content) ? omit(parsed, 'sops') : parsed, '') as JsonMap);
  }
  if (standIns.size) {
    const message = `stand-ins take the place of values that are encrypted, or that no app renders: ${[...standIns].join(', ')}`;
    context.caveat({ code: 'VALUES_ASSUMED', message });
  }
  return {
    values: mergeValues(values, inline),
    standIns: [...standIns],
    ciphertexts,
    secrets: secrets.filter((one) => !standIns.has(one)),
  };
}

function longTexts(value: Json): string[] {
  return textsIn(value).filter(({ length }) => length >= MIN_SECRET);
}

function unknownValues(place: string, why: string): FieldwiseError {
  return new FieldwiseError('VALUES_UNKNOWN', `it takes values from ${place}, ${why}`);
}

/** A path as `--set` takes it: `a.b[0].c`, with a backslash before a literal dot. */
function stepsOf(path: string, definition: Manifest): Step[] {
  const steps = [...path.matchAll(/\[(\d+)\]|(?:\\.|[^.[\\])+/g)].map(([key, index]) =>
    index === undefined ? key.replace(/\\(.)/g, '$1') : Number(index),
  );
  if (
    typeof steps[0] === 'string' &&
    steps.length <= 30 &&
    !steps.some((step) => typeof step === 'number' && step > MAX_INDEX)
  )
    return steps;
  throw invalidSetting(
    'spec.valuesFrom.targetPath',
    'is not a path that --set takes',
    definition,
    'Write it as a.b[0].c.',
  );
}

function withStep(target: Json | undefined, [step, ...rest]: readonly Step[], value: Json): Json {
  if (step === undefined) return value;
  if (typeof step === 'string') return { ...mapAt(target), [step]: withStep(at(target, step), rest, value) };
  const list = isList(target) ? target : [];
  return Array.from({ length: Math.max(list.length, step + 1) }, (_, index) =>
    index === step ? withStep(list[index], rest, value) : (list[index] ?? null),
  );
}

/** A value as `--set` reads it. In quotes it is a string. */
function typed(content: string): Json {
  const unescaped = (part: string): string => part.replace(/\\(.)/gs, '$1');
  if (/^(["']).*\1$/s.test(content)) return unescaped(content.replace(/^["']+|["']+$/g, ''));
  if (/^\{.*\}$/s.test(content))
    return content
      .slice(1, -1)
      .split(/(?<!\\),/)
      .map(typed);
  if (/^(?:true|false)$/i.test(content)) return content.toLowerCase() === 'true';
  if (/^null$/i.test(content)) return null;
  return /^(?:0|-?[1-9]\d{0,17})$/.test(content) ? integer(BigInt(content)) : unescaped(content);
}
