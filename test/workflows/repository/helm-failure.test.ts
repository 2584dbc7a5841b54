// What the real Helm says of a broken chart, less the values that it quotes.
import { expect, test } from 'vitest';
import { chart, render, repository, useRenderers } from '../../support/repository.ts';

useRenderers();

const TEMPLATE = 'templates/a.yaml';
const CASES = [
  [TEMPLATE, 'a: 1\nb: {{ .Values.x.y }}', '(app/templates/a.yaml:2): nil pointer at <.Values.x.y>'],
  [
    TEMPLATE,
    '{{ define "h" }}\n{{ .Values.a.b }}{{ end }}\n{{ include "h" . }}',
    'a.yaml:3): nil pointer at <.Values.a.b> in app/templates/a.yaml:2',
  ],
  [TEMPLATE, '{{ nope 1 }}', 'a.yaml:1): function "nope" not defined'],
  [TEMPLATE, '{{ include "nope" . }}', 'no template "nope"'],
  [TEMPLATE, '{{ include .Values.word . }}', 'a template fails (app/templates/a.yaml:1)'],
  [TEMPLATE, '{{ required "set a host" .Values.host }}', 'a.yaml:1): set a host'],
  [TEMPLATE, '{{ fail .Values.word }}', 'it calls required or fail'],
  [TEMPLATE, '{{ range .Values.word }}{{ end }}', "range can't iterate at <.Values.word>"],
  [TEMPLATE, '{{ tpl .Values.text . }}', 'in a text given to tpl'],
  [TEMPLATE, 'a: 1\n b\n- c', '(app/templates/a.yaml, line 2 of its output): did not find expected key'],
  ['values.yaml', 'a: 1\nb: [hunter2', "(values.yaml:2): did not find expected ',' or ']'"],
  ['Chart.yaml', 'apiVersion: v2\nname: app', 'chart.metadata.version is required'],
  [
    'values.schema.json',
    '{"required":["x"],"properties":{"word":{"pattern":"^a"}}}',
    "missing property 'x'; at '/word'",
  ],
];

test('a chart that fails gives its file, its line and the cause, and no value', async () => {
  const files = CASES.map(([file, text], index) => ({
    ...chart(`c${index}`, 'app'),
    [`c${index}/values.yaml`]: 'word: hunter2\ntext: "{{ hunter2 }}"\n',
    [`c${index}/${file}`]: text,
  }));
  const apps = await render(repository(Object.assign({}, ...files)));
  for (const [index, [, , words]] of CASES.entries()) {
    const { message, hint } = apps[`c${index}`].error;
    expect.soft(message).toContain(words);
    expect.soft(message + hint).not.toContain('hunter2');
  }
});
