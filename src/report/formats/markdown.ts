import { describeSource } from '../../model/errors/errors.ts';
import { count } from '../../model/text/words.ts';
import { type Digest, type Item, byGroup } from '../parts/digest.ts';
import { type Line, plainText } from '../parts/lines.ts';
import { printable } from '../parts/printable.ts';
import { shortened } from '../parts/words.ts';
import { DEFAULT_MAX_LENGTH, MIN_MAX_LENGTH } from './names.ts';

const FOLD_AFTER_LINES = 20;
/** When not everything fits, one object may not take the room of all the others. */
const TIGHT = { lines: 60, width: 400 };
const ROOM_FOR_OMISSIONS = 300;

/** A report for a pull request, of at most `maxLength` characters. What matters most comes first and is cut last. */
export function renderMarkdown(digest: Digest, maxLength: number = DEFAULT_MAX_LENGTH): string {
  const opening = `### ${prose(digest.title)}\n\n${prose(digest.summary).slice(0, MIN_MAX_LENGTH / 2)}\n\n${overviewWithin(digest.overview ?? [], maxLength / 5)}`;
  const sections = shownGroups(digest).map(
    ([{ title }, items]) => heading(title, items) + items.map((item) => headline(item) + details(item.lines)).join(''),
  );
  const whole = opening + sections.join('') + notesOf(digest.notes);
  if (whole.length <= maxLength) return whole;
  return opening + fitted(digest, maxLength, maxLength - opening.length - ROOM_FOR_OMISSIONS);
}

/** Each group in turn gets the room for its names, and then for its details. */
function fitted(digest: Digest, maxLength: number, space: number): string {
  let room = space;
  const take = (text: string): string => {
    if (text.length > room) return '';
    room -= text.length;
    return text;
  };
  // The notes hold the caveats, which a reader needs in order to weigh the rest.
  const notes = take(notesWithin(digest.notes, room / 4));
  const missing = { objects: 0, details: 0 };
  const sections = shownGroups(digest).map(([{ title }, items]) => {
    const top = missing.objects ? '' : take(heading(title, items));
    const names = items.map((item) => (top ? take(headline(item)) : ''));
    const bodies = items.map(({ lines }, index) => {
      const short = tightened(lines);
      const body = names[index] ? take(details(short)) : '';
      if (!names[index]) missing.objects++;
      else if (lines.length && (!body || short !== lines)) missing.details++;
      return names[index] + body;
    });
    return top + bodies.join('');
  });
  const omitted = [
    ...(missing.objects ? [count(missing.objects, 'object')] : []),
    ...(missing.details ? [`details of ${count(missing.details, 'object')}`] : []),
    ...(notes === notesOf(digest.notes) ? [] : [notes ? 'some notes' : count(digest.notes.length, 'note')]),
  ];
  const apology = `**Left out to fit ${maxLength} characters: ${omitted.join(', ')}.** \`-o html\` and \`-o text\` show everything.\n`;
  return sections.join('') + notes + apology;
}

function shownGroups(digest: Digest): ReturnType<typeof byGroup> {
  return byGroup(digest).filter(([{ level }]) => level !== 'none');
}

function heading(title: string, items: readonly Item[]): string {
  return `#### ${prose(title)} (${items.length})\n\n`;
}

/** The first lines are never folded, since they say the worst. */
function overviewWithin(lines: readonly Line[], room: number): string {
  const textOf = (some: readonly Line[]): string =>
    details(some.slice(0, FOLD_AFTER_LINES)) + details(some.slice(FOLD_AFTER_LINES));
  let text = textOf(lines);
  for (let most = lines.length; text.length > room; most >>= 1) text = most ? textOf(tightened(lines, most)) : '';
  return text;
}

function notesOf(lines: readonly Line[]): string {
  return lines.length ? `#### Notes\n\n${details(lines)}` : '';
}

function notesWithin(lines: readonly Line[], room: number): string {
  if (notesOf(lines).length <= room) return notesOf(lines);
  for (let most = TIGHT.lines; most > 0; most--) {
    const text = notesOf(tightened(lines, most));
    if (text.length <= room) return text;
  }
  return '';
}

function headline({ subject, verdict, source }: Item): string {
  return `${code(subject)}: ${prose(verdict)}${source ? ` (${code(describeSource(source))})` : ''}\n\n`;
}

function tightened(lines: readonly Line[], most = TIGHT.lines): readonly Line[] {
  if (lines.length <= most && lines.every(({ text }) => text.length <= TIGHT.width)) return lines;
  const cut = (line: Line): Line => ({ ...line, text: shortened(line.text, TIGHT.width) });
  const rest = lines.length - most;
  return [...lines.slice(0, most).map(cut), ...(rest > 0 ? [{ text: `… and ${count(rest, 'more line')}` }] : [])];
}

/** Lines in a code block, where nothing is a mention, a link or a command. A long block is folded. */
function details(lines: readonly Line[]): string {
  if (!lines.length) return '';
  const text = lines.map(diffLine).join('\n');
  const fence = '`'.repeat(Math.max(3, longestBackticks(text) + 1));
  const block = `${fence}diff\n${text}\n${fence}\n\n`;
  return lines.length > FOLD_AFTER_LINES
    ? `<details><summary>${lines.length} lines</summary>\n\n${block}</details>\n\n`
    : block;
}

/** A diff block colours a line by its first character, so the sign moves there. */
function diffLine(line: Line): string {
  const [text, { tone }] = [plainText(line), line];
  const sign = tone === 'added' ? '+' : tone === 'removed' || tone === 'refused' ? '-' : tone === 'changed' ? '!' : ' ';
  return `${sign} ${printable(sign === ' ' ? text : text.replace(/^( *)[-+~] /, '$1'))}`;
}

function longestBackticks(text: string): number {
  return (text.match(/`+/g) ?? []).reduce((longest, run) => Math.max(longest, run.length), 0);
}

function code(text: string): string {
  const ticks = '`'.repeat(longestBackticks(text) + 1);
  const space = ticks.length > 1 ? ' ' : '';
  return ticks + space + printable(text) + space + ticks;
}

/** Our own sentences, which may still hold a name. A zero-width space undoes a mention, an issue's number, a link or an emoji. */
function prose(text: string): string {
  return printable(text)
    .replace(/[\\`*_[\]<>&#|~!$]/g, '\\$&')
    .replace(/[@#]|:(?=\S)|\bwww(?=\.)|\bGH(?=-\d)/gi, '$&&#8203;');
}
