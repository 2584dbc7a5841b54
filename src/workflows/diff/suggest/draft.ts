// Suggested rules, and how they are written to a rule file.
import { parsePattern } from '../../../model/fields/pattern.ts';
import { formatJson } from '../../../model/object/json-text.ts';
import type { Json, JsonMap } from '../../../model/object/value.ts';
import { formatYaml } from '../../../model/yaml/write.ts';
import { type Operation, type Rule, WHOLE_OBJECT } from '../../rules/rule.ts';

export type DraftOperation =
  | { readonly op: 'test' | 'replace'; readonly path: string; readonly value: Json }
  | { readonly op: 'remove'; readonly path: string }
  | { readonly op: 'move'; readonly from: string; readonly path: string };

export interface DraftRule {
  readonly name: string;
  readonly todo: boolean;
  readonly match: readonly DraftOperation[];
  /** None in an ignore rule. */
  readonly steps: readonly DraftOperation[];
}

const HEADER = `# These rules hide only the current differences: each tests the values that it hides.
# Those marked todo are real differences. Delete each when you have fixed it; --strict says which.
formatVersion: 1
`;
const SOURCE = { file: '', line: 0 };
const WIDTH = 160;

/** The rule that loading a draft's text would give. */
export function toRule({ name, todo, match, steps }: DraftRule): Rule {
  const kind = steps.length ? 'patch' : 'ignore';
  return { kind, name, todo, match: match.map(toOperation), steps: steps.map(toOperation), source: SOURCE };
}

function toOperation(draft: DraftOperation): Operation {
  const path = draft.path ? parsePattern(draft.path) : WHOLE_OBJECT;
  return draft.op === 'move'
    ? { op: 'move', from: parsePattern(draft.from), path, source: SOURCE }
    : { ...draft, path, source: SOURCE };
}

/** A rule file. */
export function formatRules(drafts: readonly DraftRule[]): string {
  const section = (key: string, rules: readonly DraftRule[]): string[] =>
    rules.map((rule, index) => (index ? '' : `${key}:\n`) + formatRule(rule));
  const [ignores, patches] = [drafts.filter(({ steps }) => !steps.length), drafts.filter(({ steps }) => steps.length)];
  const blocks = [HEADER, ...section('ignore_rules', ignores), ...section('patch_rules', patches)];
  // After a block scalar that keeps its blank lines (`|+`), an added blank line would become part of the value.
  return blocks.map((block, index) => (!index || blocks[index - 1]?.endsWith('\n\n') ? block : `\n${block}`)).join('');
}

function formatRule({ name, todo, match, steps }: DraftRule): string {
  const operations = (key: string, list: readonly DraftOperation[]): string =>
    list.length ? `${key}:\n${list.map((one) => indented(flow(one) ?? formatYaml([one]))).join('')}` : '';
  const body = [
    isSimple(name) ? `name: ${quoted(name)}\n` : formatYaml({ name }),
    todo ? 'todo: true\n' : '',
    operations('match', match),
    operations('steps', steps),
  ];
  return `  - ${indented(indented(body.join(''))).trimStart()}`;
}

/** An operation on one line, if it is short and has no character that YAML and JSON read differently. */
function flow(operation: JsonMap): string | undefined {
  const parts = Object.entries(operation).map(([key, value]) => {
    if (typeof value !== 'string') return `${key}: ${formatJson(value)}`;
    const plain = /^(?:[a-zA-Z/]|\.[a-z])[\w./-]*$/.test(value) && formatYaml(value) === `${value}\n`;
    return `${key}: ${plain ? value : quoted(value)}`;
  });
  const text = `- { ${parts.join(', ')} }`;
  return text.length <= WIDTH && isSimple(text) ? `${text}\n` : undefined;
}

function quoted(text: string): string {
  return `'${text.replaceAll("'", "''")}'`;
}

function isSimple(text: string): boolean {
  return /^[ -~]*$/.test(text);
}

function indented(text: string): string {
  return text.replace(/(?<=^|[\n\u2028\u2029])(?=[^\n\u2028\u2029])/g, '  ');
}
