import fc from 'fast-check';
import { expect, test } from 'vitest';
import { formatFieldsV1, parseFieldsV1 } from '../../../src/model/fields/fields-v1.ts';
import { covers, expandPattern, parsePattern } from '../../../src/model/fields/pattern.ts';
import { formatQuantity, parseQuantity } from '../../../src/model/object/quantity.ts';
import { parseSelector, selects } from '../../../src/model/object/selector.ts';
import { parseManifests } from '../../../src/model/yaml/manifests.ts';
import { parseYaml } from '../../../src/model/yaml/read.ts';
import { formatYaml } from '../../../src/model/yaml/write.ts';
import { parseRules } from '../../../src/workflows/rules/load.ts';
import { parseTemplate } from '../../../src/model/template/parse.ts';
import { renderTemplate } from '../../../src/model/template/render.ts';
import { deployment } from '../../workflows/diff/sets.ts';
import { YAML_WORDS, damaged, diffReports, garbled, made, read, resultOrRefusal, runs, survives } from './support.ts';

const WEB = deployment('web', { args: ['-v'] });

const YAML = `kind: List
items:
- kind: A
  a: &a {b: [1, 'c', "d\\n"], e: 0o7}
  f: |
    g
  <<: *a
- {kind: B, h: 1e3, i: ~}
`;
const JSON_TEXT = '{"kind":"List","items":[{"kind":"A","a":[9007199254740993,-1.5e3,"\\u00e9",null]}]}\n{"kind":"B"}';

test('YAML and JSON are refused, or read as values that have a line and can be written back', async () => {
  const texts = fc.oneof(garbled(YAML, YAML_WORDS), garbled(JSON_TEXT, YAML_WORDS), made(['a', ...YAML_WORDS]));
  const property = fc.asyncProperty(texts, async (text) => {
    const manifests = await resultOrRefusal(() => parseManifests(text, 'in'));
    if (typeof manifests === 'string') expect(manifests).toMatch(/^in:\d+: /);
    else
      for (const { object, source } of manifests) {
        expect(source.line).toBeGreaterThan(0);
        expect(parseYaml(formatYaml(object), 'out')).toEqual(object);
      }
  });
  await fc.assert(property, runs(1000));
});

test.each([
  ['kind: A\r---\rkind: B\r', 'save it with LF or CRLF'],
  ['---\r# Source: a.yaml\rkind: A\r', 'save it with LF or CRLF'],
  ['```yaml\nkind: A\n```\n', 'Markdown'],
  ['kind: A\nmetadata:\u00a0{}\nspec: {}\n', 'no-break space'],
  ['{\n  // the kind\n  "kind": "A",\n  "spec": {}\n}\n', 'A comment cannot start with //'],
  [Buffer.from('kind: A\n', 'utf16le').toString(), 'UTF-16 without a byte order mark'],
])('the refusal of %j names its cause', async (text, words) => {
  expect(await resultOrRefusal(() => parseManifests(text, 'in'))).toContain(words);
});

test('a comment ends at a bare carriage return', () => {
  expect(parseYaml('# note\rkind: A\n', 'in')).toEqual({ kind: 'A' });
});

test('JSON with a character that YAML does not allow still gives its objects a line', () => {
  const [, second] = parseManifests('\n{"kind":"List","items":[{"kind":"A","\u2028":"\x7f"},{"kind":"B"}]}', 'in');
  expect(second?.source.line).toBe(2);
});

test('a field is refused, or covers each place that it names', async () => {
  const words = [...'./[]*=,"\'~\\- 01'.split(''), '.spec', '/spec', '.template', '[*]', 'name', '__proto__', '~1'];
  const fields = fc.oneof(made(words), garbled('.spec.template.spec.containers[name="main"].args[-1]', words));
  await survives(fields, 1000, (text) => {
    const pattern = parsePattern(text);
    for (const { path } of expandPattern(pattern, WEB)) expect(covers(pattern, path, [WEB])).toBe(true);
  });
});

test('FieldsV1 is refused, or written back as the same set', async () => {
  const keys = made(['f:', 'k:', 'v:', 'i:', '.', '{"a":', '1', '}', '"', 'null', '[]', '__proto__']);
  const { node } = fc.letrec((tie) => ({
    node: fc.oneof(
      { maxDepth: 3 },
      fc.constantFrom({}, {}, null, []),
      fc.dictionary(keys, tie('node'), { maxKeys: 2 }),
    ),
  }));
  await survives<any>(fc.oneof(node, damaged({ 'f:a': { '.': {}, 'k:{"b":1}': { 'v:"c"': {} } } })), 500, (value) => {
    const set = parseFieldsV1(value);
    if (set) expect(parseFieldsV1(formatFieldsV1(set))).toEqual(set);
  });
});

test('a quantity is refused, or its canonical form is one too', async () => {
  await survives(made([...'0159.+-eEmnkMi '.split(''), '999', 'Ei', '0'.repeat(30)]), 1000, (text) => {
    const quantity = parseQuantity(text);
    if (quantity) expect(formatQuantity(quantity)).toMatch(/^[+-]?[\d.]/);
  });
});

test('a selector is refused, or gives an answer', async () => {
  const words = [...'a1=!,()<> /'.split(''), ' in ', ' notin ', '__proto__', 'constructor'];
  await survives(made(words), 500, (text) => expect(selects(parseSelector(text), WEB)).toBeTypeOf('boolean'));
});

test('a template is refused, or gives a name', async () => {
  const functions = 'and or not eq ne lt ge index len slice print printf urlquery constructor'.split(' ');
  const values = [
    '.',
    '.kind',
    '.spec',
    '.a.b',
    '$',
    '$x',
    '"%d"',
    '"%*s"',
    '"%999999999d"',
    '"\\',
    '-1',
    '1e9',
    'nil',
  ];
  const action = made([...functions, ...values, '(', ')', '|', ':=', 'if', 'range', 'with'].map((word) => `${word} `));
  const call = fc
    .tuple(fc.constantFrom(...functions), fc.array(fc.constantFrom(...values), { maxLength: 3 }))
    .map((words) => words.flat().join(' '));
  const part = fc.oneof(action, call, call, fc.constantFrom('end', 'else', '/*', '- '));
  const templates = fc.array(part, { maxLength: 2 }).map((parts) => parts.map((one) => `{{${one}}}`).join('-'));
  await survives(templates, 1000, (text) => expect(renderTemplate(parseTemplate(text), WEB)).toBeTypeOf('string'));
});

const RULES = {
  formatVersion: 1,
  ignore_rules: [{ name: 'a', '/kind': ['Pod'], match: [{ op: 'test', path: '/metadata/name', value: 'x' }] }],
  patch_rules: [
    { todo: true, remove_field: '.spec.template.spec.containers[*].args' },
    { rename_object: { from: 'web', to: 'app' }, rename_field: { from: '/spec/selector', to: '/spec/a' } },
    {
      steps: [
        { op: 'add', path: '/spec/template/spec/containers/-', value: { name: 'b' } },
        { op: 'copy', from: '/spec/template', path: '/spec/b' },
        { op: 'replace', path: '/metadata', value: { name: 'c' } },
      ],
    },
  ],
};

test('a rule file is refused, or runs', async () => {
  const files = fc.oneof(damaged(RULES).map(formatYaml), garbled(formatYaml(RULES), YAML_WORDS));
  const [left, right] = [read([WEB]), read([deployment('web')])];
  await survives(files, 300, (text) => diffReports(left, right, { rules: parseRules(text, 'rules') }, ['text']));
});
