import { expect, test } from 'vitest';
import { parseTemplate } from '../../../src/model/template/parse.ts';
import { renderTemplate } from '../../../src/model/template/render.ts';
import { OBJECT, TEMPLATES } from './templates.ts';

const render = (text) => renderTemplate(parseTemplate(text), OBJECT);

test.each(TEMPLATES)('%s', (text, expected) => expect(render(text)).toBe(expected));

test.each([
  ['{{.kind | lower}}', '"lower" is not a function'],
  ['{{.kind', 'a {{ is not closed'],
  ['{{.metadata.labels.a-b}}', 'makes no sense'],
  ['{{if .kind}}', '{{if}} has no {{end}}'],
  ['{{end}}', '{{end}} closes nothing'],
  ['{{(.kind}}', 'a ( is not closed'],
  ['{{}}', 'an action has no value'],
  ['{{.kind .kind}}', 'only a function takes arguments'],
  ['{{$x}}', '$x is not defined'],
  ['{{.kind.x}}', 'a string has no field .x'],
  ['{{index .missing "a"}}', 'a field that is missing'],
  ['{{eq .kind 1}}', 'a string cannot be compared with a number'],
])('%s is refused', (text, message) => expect(() => render(text)).toThrow(message));
