// Changes values in one YAML document and keeps its comments, key order and quoting.
import { applyPatch, structuredPatch } from 'diff';
import * as yaml from 'yaml';
import { type Json, type JsonList, type JsonMap, equal, isList, isMap, own } from '../../model/object/value.ts';
import { formatYaml } from '../../model/yaml/write.ts';

/** With this schema every scalar is text, so the library never respells one by rules that are not kubectl's. */
const AS_TEXT = { schema: 'failsafe', uniqueKeys: false } as const;

/**
 * Candidate texts for a document whose value changes from `before` to `after`, the smallest edit first. The caller must
 * parse each to check it, since anchors and merge keys can change its meaning.
 */
export function editYaml(text: string, before: Json, after: Json): string[] {
  const document: yaml.Document = yaml.parseDocument(text, AS_TEXT);
  if (document.errors.length) return [];
  const unedited = render(document, text);
  document.contents = edit(document.contents, before, after);
  const edited = render(document, text);
  if (unedited === undefined || edited === undefined) return [];
  if (unedited === text) return [edited];
  // The library normalizes indentation and line breaks, so only the lines that the edit changed are copied back.
  const patch = structuredPatch('', '', unedited, edited, '', '', { context: 1, maxEditLength: 2000 });
  const patched = patch && applyPatch(text, patch);
  return patched ? [patched, edited] : [edited];
}

/** The document, laid out like most of `model`. Undefined if an alias is left whose anchor was removed. */
function render(document: yaml.Document, model: string): string | undefined {
  const count = (pattern: RegExp): number => model.match(pattern)?.length ?? 0;
  let text: string;
  try {
    text = document.toString({
      lineWidth: 0,
      indent: /^[^\s#].*:\n( +)[^\s#-]/m.exec(model)?.[1]?.length ?? 2,
      indentSeq: count(/^( *)[^\s#-].*:\n\1 +- /gm) > count(/^( *)[^\s#-].*:\n\1- /gm),
      flowCollectionPadding: /[:-] \{ \w/.test(model),
    });
  } catch {
    return undefined;
  }
  // The library puts a blank line above the comments that end a document.
  const gap = document.comment ? text.lastIndexOf(`\n\n#${document.comment.split('\n', 1)[0]}`) : -1;
  return gap < 0 || model.includes(text.slice(gap).trimEnd()) ? text : text.slice(0, gap) + text.slice(gap + 1);
}

/** The comments of YAML text, each from its `#`. */
export function commentsIn(text: string): { readonly text: string; readonly offset: number }[] {
  const comments: { text: string; offset: number }[] = [];
  if (!text.includes('#')) return comments;
  const markers: readonly string[] = [yaml.CST.SCALAR, yaml.CST.DOCUMENT, yaml.CST.FLOW_END];
  let [offset, previous] = [0, ''];
  for (const token of new yaml.Lexer().lex(text)) {
    if (token.startsWith('#') && previous !== yaml.CST.SCALAR) comments.push({ text: token.trimEnd(), offset });
    if (!markers.includes(token)) offset += token.length;
    previous = token;
  }
  return comments;
}

function edit(node: unknown, before: Json | undefined, after: Json): yaml.Node {
  if (yaml.isNode(node) && equal(before, after)) return node;
  if (yaml.isMap(node) && isMap(before) && isMap(after) && node.items.length) return editMap(node, before, after);
  if (yaml.isSeq(node) && isList(before) && isList(after) && node.items.length) return editList(node, before, after);
  const fresh = nodeOf(after);
  if (!yaml.isNode(node)) return fresh;
  return Object.assign(fresh, { comment: node.comment, commentBefore: node.commentBefore });
}

function editMap(node: yaml.YAMLMap, before: JsonMap, after: JsonMap): yaml.Node {
  const keyOf = ({ key }: yaml.Pair): string => (yaml.isScalar(key) ? String(key.value) : '');
  node.items = node.items.filter((pair) => !Object.hasOwn(before, keyOf(pair)) || Object.hasOwn(after, keyOf(pair)));
  const pairs = new Map(node.items.map((pair) => [keyOf(pair), pair]));
  for (const [key, value] of Object.entries(after)) {
    if (equal(own(before, key), value)) continue;
    const pair = pairs.get(key);
    if (pair) pair.value = edit(pair.value, own(before, key), value);
    else node.items.push(...(nodeOf({ [key]: value }) as yaml.YAMLMap).items);
  }
  return node;
}

/** A list item keeps its comments when it moves. It is matched by its value, else by its name, else by its position. */
function editList(node: yaml.YAMLSeq, before: JsonList, after: JsonList): yaml.Node {
  const nameOf = (item: Json | undefined): Json | undefined => (isMap(item) ? own(item, 'name') : undefined);
  const tests: ((from: number, to: number) => boolean)[] = [
    (from, to) => equal(before[from], after[to]),
    (from, to) => nameOf(after[to]) !== undefined && nameOf(before[from]) === nameOf(after[to]),
    (from, to) => from === to && before.length === after.length,
  ];
  const free = new Set(before.keys());
  const origins = new Map<number, number>();
  for (const isSame of tests)
    for (const to of after.keys()) {
      const from = origins.has(to) ? undefined : [...free].find((index) => isSame(index, to));
      if (from !== undefined && free.delete(from)) origins.set(to, from);
    }
  node.items = after.map((item, to) => {
    const from = origins.get(to);
    return from === undefined ? nodeOf(item) : edit(node.items[from], before[from], item);
  });
  return node;
}

/** A new value, quoted as kubectl would write it. */
function nodeOf(value: Json): yaml.Node {
  return yaml.parseDocument(formatYaml(value), AS_TEXT).contents as yaml.Node;
}
