// The two kinds of template in an ApplicationSet: `{{key}}`, and Go's.
import { type Json, type JsonMap, isList, isMap, own, typeName } from '../../../model/object/value.ts';
import { type Budget, checkSize, createBudget } from '../../../model/template/budget.ts';
import { FUNCTIONS, eager } from '../../../model/template/functions.ts';
import { type Template, parseTemplate } from '../../../model/template/parse.ts';
import { renderTemplate } from '../../../model/template/render.ts';
import { SPRIG, fixed, onText, text } from '../../../model/template/sprig.ts';
import { templateError } from '../../../model/template/tokens.ts';
import { parseYaml } from '../../../model/yaml/read.ts';
import { formatYaml } from '../../../model/yaml/write.ts';

/** One set of a generator's parameters, which makes one Application. */
export type Row = JsonMap;

export interface Templates {
  readonly isGo: boolean;
  /** All the work for one ApplicationSet counts against it. */
  readonly budget: Budget;
  readonly fillText: (template: string, row: Row, missingKey?: string) => string;
  /** Fills each string and each key on its own. */
  readonly fill: (value: Json, row: Row) => Json;
}

const MAX_WORDS = 5000;
const MAX_NAME = 253;
const SLUG_SIZE = 50;

export function createTemplates(isGo: boolean, options: readonly string[], hash: (text: string) => string): Templates {
  const functions = new Map([...FUNCTIONS, ...SPRIG, ...OWN_FUNCTIONS, onText('sha256sum', (one) => hash(one))]);
  const stated = options.findLast((option) => option.startsWith('missingkey='))?.split('=')[1];
  const budget = createBudget();
  const parsed = new Map<string, Template>();

  function fillText(template: string, row: Row, missingKey = stated): string {
    if (!budget(template).includes('{{')) return template;
    if (!isGo) return budget(fillKeys(template, row));
    try {
      if (!parsed.has(template)) parsed.set(template, parseTemplate(template, { functions, maxWords: MAX_WORDS }));
      return renderTemplate(parsed.get(template) as Template, row, { missingKey, budget, floats: true });
    } catch (error) {
      throw error instanceof RangeError ? templateError('something is too deep or too long') : error;
    }
  }

  function fill(value: Json, row: Row): Json {
    if (typeof value === 'string') return fillText(value, row);
    if (isList(value)) return value.map((item) => fill(item, row));
    if (!isMap(value)) return budget(value);
    return Object.fromEntries(Object.entries(value).map(([key, item]) => [fillText(key, row), fill(item, row)]));
  }
  return { isGo, budget, fillText, fill };
}

/** A key that the row lacks stays as it is written. */
function fillKeys(template: string, row: Row): string {
  let size = 0;
  const fill = (part: string): string => {
    const open = part.indexOf('{{');
    const value = open < 0 ? undefined : own(row, part.slice(open + 2).trim());
    const filled = typeof value === 'string' ? part.slice(0, open) + value : `${part}}}`;
    checkSize((size += filled.length));
    return filled;
  };
  const parts = template.split('}}');
  return parts.slice(0, -1).map(fill).join('') + parts.at(-1);
}

/** A text as a DNS name. */
export function normalize(name: string): string {
  const safe = name.toLowerCase().replace(/[^-a-z\d.]/gu, '-');
  return safe.slice(0, MAX_NAME).replace(/^[-.]+|[-.]+$/g, '');
}

/** `slugify [SIZE [WHOLE_WORDS]] NAME`. */
function slugify(...args: Json[]): string {
  const [size = SLUG_SIZE, keepsWords = true] = args.slice(0, -1);
  const slug = normalize(text(args.at(-1) ?? null)).replace(/[-.]+/g, '-');
  if (typeof size !== 'number') throw templateError('the size for slugify is no number');
  if (size <= 0 || slug.length <= size) return slug;
  const end = keepsWords ? slug.lastIndexOf('-', size) : -1;
  return slug.slice(0, end < 0 ? size : end);
}

function fromYaml(name: string, wanted: 'map' | 'list'): ReturnType<typeof onText> {
  return onText(name, (yaml) => {
    const value = parseYaml(yaml, `the argument of ${name}`) ?? (wanted === 'map' ? {} : []);
    if (typeName(value) !== wanted) throw templateError(`${name} was not given a ${wanted}`);
    return value;
  });
}

const OWN_FUNCTIONS = [
  onText('normalize', normalize),
  eager('slugify', 1, 3, slugify),
  fixed('toYaml', (value) => formatYaml(value).replace(/\n$/, '')),
  fromYaml('fromYaml', 'map'),
  fromYaml('fromYamlArray', 'list'),
];
