import { FieldwiseError } from '../../model/errors/errors.ts';
import { type Pattern, isWildcard, parsePattern } from '../../model/fields/pattern.ts';
import { closest } from '../../model/text/suggest.ts';
import { parseDocuments } from '../../model/yaml/read.ts';
import { type Entry, checkKey, child, flag, isGiven, items, keys, refuse, sourceOf, text } from './entry.ts';
import { sharedScope } from './operations.ts';
import { type Operation, type Rule, OPS, WHOLE_OBJECT } from './rule.ts';

interface LoadOptions {
  /** Lets an unknown op, or a path without a leading slash, load and then never match, as k8s-diff does. */
  readonly tolerant?: boolean;
}

interface Shorthand {
  readonly name: string;
  readonly match: Operation;
  readonly step: Operation;
}

const FORMAT_VERSION = 1;
const FILE_KEYS = ['formatVersion', 'ignore_rules', 'patch_rules'];
const IGNORE_KEYS = ['name', 'todo', 'match'];
const PATCH_KEYS = [...IGNORE_KEYS, 'steps', 'rename_object', 'remove_field', 'rename_field'];
const OPERATION_KEYS = ['op', 'path', 'from', 'value'];
const FIELD_START = /^(?:[/.[]|\*\*)/;
const MAX_COPIES = 10_000;
const NAME = parsePattern('/metadata/name');

/** The rules in a rule file, with shorthands spelled out and one copy for each combination of listed values. */
export function parseRules(content: string, file: string, options: LoadOptions = {}): Rule[] {
  return parseDocuments(content, file).flatMap((document) => {
    const root: Entry = { value: document.value, location: [], document };
    const version = child(root, 'formatVersion');
    if (isGiven(version) && version.value !== FORMAT_VERSION)
      refuse(
        version,
        `this fieldwise reads only formatVersion ${FORMAT_VERSION}`,
        typeof version.value === 'number' ? 'A newer one may read this file.' : 'Write it as a number, without quotes.',
      );
    // Other top-level keys may hold YAML anchors. A file that has only such keys is probably not a rule file.
    const othersAllowed = options.tolerant === true || keys(root).some((key) => FILE_KEYS.includes(key));
    for (const key of keys(root)) checkKey(root, key, FILE_KEYS, othersAllowed);
    return [
      ...items(child(root, 'ignore_rules')).flatMap((entry) => readRule(entry, 'ignore', options)),
      ...items(child(root, 'patch_rules')).flatMap((entry) => readRule(entry, 'patch', options)),
    ];
  });
}

function readRule(entry: Entry, kind: Rule['kind'], options: LoadOptions): Rule[] {
  for (const key of keys(entry).filter((name) => !FIELD_START.test(name))) {
    if (kind === 'ignore' && PATCH_KEYS.includes(key) && !IGNORE_KEYS.includes(key))
      refuse(child(entry, key), `an ignore rule drops whole objects, so it takes no ${key}`, 'Move it to patch_rules.');
    checkKey(entry, key, kind === 'ignore' ? IGNORE_KEYS : PATCH_KEYS);
  }
  const operations = (key: string): Operation[] => items(child(entry, key)).map((item) => readOperation(item, options));
  const shorthands = readShorthands(entry);
  const name = isGiven(child(entry, 'name')) ? text(child(entry, 'name')) : '';
  const rule: Rule = {
    kind,
    name: name || (shorthands[0]?.name ?? ''),
    todo: flag(child(entry, 'todo')),
    match: [...operations('match'), ...shorthands.map(({ match }) => match)],
    steps: [...operations('steps'), ...shorthands.map(({ step }) => step)],
    source: sourceOf(entry),
  };
  return combinations(entry).map((tests) => ({ ...rule, match: [...rule.match, ...tests] }));
}

function readShorthands(rule: Entry): Shorthand[] {
  const shorthands: Shorthand[] = [];
  const object = child(rule, 'rename_object');
  if (isGiven(object)) {
    const [from, to] = fromAndTo(object).map(text) as [string, string];
    const place = { path: NAME, source: sourceOf(object) };
    const name = `Rename ${from} to ${to}`;
    shorthands.push({
      name,
      match: { op: 'test', value: from, ...place },
      step: { op: 'replace', value: to, ...place },
    });
  }
  const removed = child(rule, 'remove_field');
  if (isGiven(removed)) {
    const removal = { op: 'remove', path: readField(removed), source: sourceOf(removed) } as const;
    shorthands.push({ name: `Remove ${removal.path.text}`, match: removal, step: removal });
  }
  const field = child(rule, 'rename_field');
  if (isGiven(field)) {
    const [from, path] = readTransfer(...fromAndTo(field));
    const [name, source] = [`Rename ${from.text} to ${path.text}`, sourceOf(field)];
    shorthands.push({ name, match: { op: 'remove', path: from, source }, step: { op: 'move', from, path, source } });
  }
  return shorthands;
}

function fromAndTo(entry: Entry): [Entry, Entry] {
  for (const key of keys(entry)) checkKey(entry, key, ['from', 'to']);
  return [child(entry, 'from'), child(entry, 'to')];
}

/** One list of tests for each way to pick a value for each `<field>: [values]` key. */
function combinations(rule: Entry): Operation[][] {
  let picks: Operation[][] = [[]];
  for (const key of keys(rule).filter((name) => FIELD_START.test(name))) {
    const entry = child(rule, key);
    if (!isGiven(entry)) refuse(entry, `${key} must be a list, but is empty`);
    const [path, source] = [readField({ ...entry, value: key }), sourceOf(entry)];
    const tests = items(entry).map(({ value = null }): Operation => ({ op: 'test', path, value, source }));
    if (picks.length * tests.length > MAX_COPIES)
      refuse(entry, `the rule's lists of values make more than ${MAX_COPIES} combinations`, 'Use * or several rules.');
    picks = picks.flatMap((earlier) => tests.map((test) => [...earlier, test]));
  }
  return picks;
}

function readOperation(entry: Entry, { tolerant }: LoadOptions): Operation {
  for (const key of keys(entry)) checkKey(entry, key, OPERATION_KEYS, tolerant && !FIELD_START.test(key));
  const [written, where, source] = [text(child(entry, 'op')), child(entry, 'path'), sourceOf(entry)];
  const op = OPS.find((known) => known === written);
  const isWord = /^[^/.[][^/]*$/.test(text(where));
  if (tolerant && (!op || isWord)) {
    const problem = op ? 'its path does not start with /' : 'there is no such op';
    return { op: 'invalid', written, problem, path: { ...WHOLE_OBJECT, text: text(where) }, source };
  }
  if (!op) {
    const meant = closest(written, OPS);
    const hint = meant ? `Did you mean ${meant}?` : `The ops are: ${OPS.join(', ')}`;
    return refuse(child(entry, 'op'), `unknown op ${JSON.stringify(written)}`, hint);
  }
  if (op === 'move' || op === 'copy') {
    const [from, path] = readTransfer(child(entry, 'from'), where);
    return { op, from, path, source };
  }
  const path = readField(where);
  return op === 'remove' ? { op, path, source } : { op, path, value: child(entry, 'value').value ?? null, source };
}

function readTransfer(fromEntry: Entry, toEntry: Entry): [Pattern, Pattern] {
  const [from, to] = [readField(fromEntry), readField(toEntry)];
  if (from.segments.slice(sharedScope(from, to)).some(isWildcard))
    refuse(fromEntry, 'a * in "from" must be in the target too, at the same place and above the field');
  return [from, to];
}

function readField(entry: Entry): Pattern {
  const field = text(entry);
  if (field === '') return WHOLE_OBJECT;
  if (!FIELD_START.test(field))
    refuse(entry, 'a path must start with / or a dot', 'Write it as /spec/replicas or as .spec.replicas');
  try {
    return parsePattern(field);
  } catch (error) {
    if (!(error instanceof FieldwiseError)) throw error;
    return refuse(entry, error.message, error.hint);
  }
}
