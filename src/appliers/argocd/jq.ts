// The jq paths that people write in `ignoreDifferences`: keys, indexes, `[]`, and `select` on one equal value.
import { valueAt } from '../../model/fields/path.ts';
import { type Json, equal, isList, isMap } from '../../model/object/value.ts';
import type { Location } from '../../model/yaml/read.ts';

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
