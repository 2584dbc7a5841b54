import fc from 'fast-check';
import { marked } from 'marked';
import { expect, test } from 'vitest';
import { renderAnnotations } from '../../../src/report/formats/annotations.ts';
import { renderMarkdown } from '../../../src/report/formats/markdown.ts';
import { render } from '../../../src/report/render.ts';
import { SECRET, mixedPlan } from '../hostile.ts';

const [small, large] = [await mixedPlan(), await mixedPlan(300)];
const as = (format, plan = small, maxLength?) => render(plan, format, { maxLength });

test.each(['text', 'json', 'yaml', 'markdown', 'github', 'html'])(
  '%s has no secret and no control character',
  (format) => {
    const text = as(format);
    for (const value of [SECRET, btoa(SECRET).slice(0, 16)]) expect(text).not.toContain(value);
    expect(text).not.toMatch(/(?!\n)\p{Cc}/u);
  },
);

test('no line of a text report is a command to a CI system', () => {
  expect(as('text')).toContain('error::injected');
  expect(as('text')).not.toMatch(/^\s*::|##\[/m);
});

test('Markdown leads with what is refused, then what restarts, and folds what is long', () => {
  expect(as('markdown')).toMatch(
    /#### Refused[^]*contested[^]*#### Restarts pods \(1\)[^]*rolls[^]*#### Updated[^]*<details><summary>\d+ lines/,
  );
});

test("in Markdown, a manifest's text stays inside code", () => {
  const outsideCode = (marked.parse(as('markdown')) as string).replace(/<code[^>]*>[^]*?<\/code>/g, '');
  expect(outsideCode).not.toMatch(/octocat|rival|img|heading|example\.invalid/);
  expect(outsideCode.match(/<\/details>/g)).toHaveLength(outsideCode.match(/<details>/g)!.length);
});

test('Markdown fits any length, keeps what matters most, and says what it left out', () => {
  const whole = as('markdown', large, Infinity);
  fc.assert(
    fc.property(fc.integer({ min: 1000, max: whole.length + 10 }), (maxLength) => {
      const text = as('markdown', large, maxLength);
      expect(text.length).toBeLessThanOrEqual(maxLength);
      expect(text).toContain('contested');
      expect(text === whole || /\*\*Left out to fit \d+ characters: \w/.test(text)).toBe(true);
    }),
    { seed: 1, numRuns: 60 },
  );
});

test('a refusal keeps its reason when hundreds of updates compete for the room', () => {
  expect(as('markdown', large, 6000)).toContain('conflict: .spec.replicas');
});

test('annotations are whole commands at file and line, within the ten of a level that GitHub shows', () => {
  const lines = as('github', large).trimEnd().split('\n');
  for (const line of lines)
    expect(line).toMatch(/^::(?:error|warning|notice) (?:file=test\.yaml,line=\d+,)?title=[^:,]+::/);
  expect(lines.filter((line) => line.startsWith('::notice'))).toHaveLength(10);
  expect(lines.join('\n')).toMatch(
    /^::error file=test\.yaml,line=306,title=Deployment default\/contested%3A refused%2C.*%0A/m,
  );
  expect(lines.join('\n')).toMatch(/title=\d+ more objects::/);
});

const WARNED = { title: 'Warned', level: 'warning' } as const;
const digestOf = (verdicts, notes: string[] = []) => ({
  title: 'fieldwise',
  summary: '',
  groups: [WARNED],
  items: verdicts.map((verdict) => ({ group: WARNED, subject: 'A a', verdict, lines: [] })),
  notes: notes.map((text) => ({ text })),
});

test("a manager's name in a sentence is no mention, link, issue or emoji", () => {
  const page = marked.parse(
    renderMarkdown(digestOf(['by @octocat #12 GH-12 :tada: www.example.com http://example.com'])),
  );
  expect(page).toContain('octocat');
  expect(page).not.toMatch(/<a |@octocat|#12|GH-12|:tada:/);
});

test('of many long notes, Markdown keeps the first', () => {
  const text = renderMarkdown(digestOf([], Array(300).fill('caveat: '.padEnd(390, 'x'))));
  expect(text).toMatch(/caveat: [^]*and \d+ more lines[^]*some notes/);
});

test("the action's own warning is among the ten that GitHub shows, and no title is too long", () => {
  const text = renderAnnotations(digestOf(Array(20).fill('x'.repeat(300))), 'no comment');
  expect(text.match(/^::warning /gm)).toHaveLength(10);
  expect(text).toContain('::no comment');
  for (const [, title] of text.matchAll(/title=(.*?)::/g))
    expect(decodeURIComponent(title).length).toBeLessThanOrEqual(255);
});
