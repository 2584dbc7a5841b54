import { describeSource } from '../../model/errors/errors.ts';
import { count, firstOf, shortened } from '../../model/text/words.ts';
import { type Digest, type Group, type Item, kindOf, membersOf, namesOf } from '../parts/digest.ts';
import { type Line, plainText, printed } from '../parts/lines.ts';
import { overviewOf } from '../parts/overview.ts';
import { printable } from '../parts/printable.ts';
import { DEFAULT_MAX_LENGTH, MIN_MAX_LENGTH } from './names.ts';

const FOLD_AFTER_LINES = 20;
/** When not everything fits, one object may not take the room of all the others. */
const TIGHT = { lines: 60, width: 400 };
const ROOM_FOR_OMISSIONS = 300;
/** How many names of a group the overview gives. */
const MAX_NAMED = 30;
const WORKLOAD_OR_RBAC =
  /^(?:Deployment|StatefulSet|DaemonSet|ReplicaSet|ReplicationController|Rollout|Job|CronJob|Pod|ServiceAccount|(?:Cluster)?Role(?:Binding)?)$/;

/** An item under a heading. An item that is in several groups has its details under only one. */
interface Entry {
  readonly group: Group;
  readonly item: Item;
  readonly lines: readonly Line[];
  readonly contents?: () => string;
}

interface Section {
  readonly heading: string;
  readonly entries: readonly Entry[];
}

/** A report for a pull request, of at most `maxLength` characters. What matters most comes first and is cut last. */
export function renderMarkdown(digest: Digest, maxLength: number = DEFAULT_MAX_LENGTH): string {
  const top = `### ${prose(digest.title)}\n\n${prose(digest.summary).slice(0, MIN_MAX_LENGTH / 2)}\n\n`;
  const share = (maxLength - top.length - ROOM_FOR_OMISSIONS) / 5;
  const opening = top + linesWithin(digest.overview ?? [], share) + namesWithin(digest, share);
  const sections = sectionsOf(digest);
  const textOf = (entry: Entry): string => headline(entry) + detailsOf(entry, entry.lines) + contentsOf(entry);
  const whole =
    opening +
    sections.map(({ heading, entries }) => heading + entries.map(textOf).join('')).join('') +
    notesOf(digest.notes);
  if (whole.length <= maxLength) return whole;
  return opening + fitted(sections, digest.notes, maxLength, maxLength - opening.length - ROOM_FOR_OMISSIONS);
}

function sectionsOf(digest: Digest): Section[] {
  const shown = membersOf(digest).filter(([{ level }]) => level !== 'none');
  return shown.map(([group, items]) => ({
    heading: `#### ${prose(group.title)} (${namesOf(items).length})\n\n`,
    entries: items.map((item) =>
      item.group.title === group.title
        ? { group, item, lines: printed(item.lines), contents: item.contents }
        : { group, item, lines: [] },
    ),
  }));
}

/** Errors get their room first, then the names of all else, then its details by `rankOf`, then new objects' contents. */
function fitted(sections: readonly Section[], allNotes: readonly Line[], maxLength: number, space: number): string {
  let room = space;
  const take = (text: string): string => {
    if (text.length > room) return '';
    room -= text.length;
    return text;
  };
  // The notes hold the caveats, which a reader needs in order to weigh the rest.
  const notes = take(notesWithin(allNotes, room / 4));
  const texts = new Map<Entry, string>();
  const missing = { objects: 0, details: 0, contents: 0 };
  const append = (entry: Entry, text: string): boolean =>
    !!take(text) && !!texts.set(entry, (texts.get(entry) ?? '') + text);
  const addNames = ({ heading, entries }: Section): void => {
    let lead = heading;
    for (const entry of entries) {
      if (!missing.objects && append(entry, lead + headline(entry))) lead = '';
      else if (entry.group.title === entry.item.group.title) missing.objects++;
    }
  };
  const addDetails = (entry: Entry): void => {
    if (!entry.lines.length || !texts.has(entry)) return;
    const short = tightened(entry.lines);
    if (!append(entry, detailsOf(entry, short)) || short !== entry.lines) missing.details++;
  };
  for (const levels of [['error'], ['warning', 'notice']]) {
    const some = sections.filter(({ entries }) => levels.includes(entries[0]?.group.level ?? ''));
    const entries = some.flatMap((section) => section.entries).toSorted((left, right) => rankOf(left) - rankOf(right));
    const isFirst = (entry: Entry): boolean => rankOf(entry) === 0;
    for (const section of some) {
      addNames(section);
      // Hundreds of names further down must not crowd out why a workload restarts.
      if (section.entries[0]?.group.level !== 'notice') section.entries.filter(isFirst).forEach(addDetails);
    }
    entries.filter((entry) => entry.group.level === 'notice' || !isFirst(entry)).forEach(addDetails);
  }
  for (const entry of texts.keys()) if (entry.contents && !append(entry, contentsOf(entry))) missing.contents++;

  const omitted = [
    ...(missing.objects ? [count(missing.objects, 'object')] : []),
    ...(missing.details ? [`details of ${count(missing.details, 'object')}`] : []),
    ...(missing.contents ? [`the contents of ${count(missing.contents, 'new object')}`] : []),
    ...(notes === notesOf(allNotes) ? [] : [notes ? 'some notes' : count(allNotes.length, 'note')]),
  ];
  const apology = `**Left out to fit ${maxLength} characters: ${omitted.join(', ') || 'some names'}.** \`-o html\` shows everything.\n`;
  return sections.flatMap(({ entries }) => entries.map((entry) => texts.get(entry) ?? '')).join('') + notes + apology;
}

/** Whose details are kept first. */
function rankOf({ item }: Entry): number {
  const kind = kindOf(item);
  return WORKLOAD_OR_RBAC.test(kind) ? 0 : kind === 'CustomResourceDefinition' ? 2 : 1;
}

/** The overview: the inputs, and the names in each grave group. */
function namesWithin(digest: Digest, room: number): string {
  const { inputs } = digest;
  const groups = overviewOf(digest);
  for (let most = MAX_NAMED; most > 0; most >>= 1) {
    const rows = groups.map(([{ title }, items]) => {
      const names = namesOf(items).map(code);
      return `- **${prose(title)} (${names.length}):** ${firstOf(names, most)}\n`;
    });
    const compared = inputs ? `Left: ${code(inputs.left)}. Right: ${code(inputs.right)}.\n\n` : '';
    const text = (rows.length ? `${rows.join('')}\n` : '') + compared;
    if (text.length <= room) return text;
  }
  return '';
}

/** These lines start with signs of their own, which stay as they are. */
function linesWithin(lines: readonly Line[], room: number): string {
  const blockOf = (some: readonly Line[]): string => partlyFolded(some.map(({ text }) => printable(text)));
  let text = blockOf(lines);
  for (let most = lines.length; text && text.length > room; most >>= 1)
    text = most ? blockOf(tightened(lines, most)) : '';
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

function headline({ group, item }: Entry): string {
  const { subject, verdict, source } = item;
  if (item.group.title !== group.title) return `${code(subject)}: see “${prose(item.group.title)}”\n\n`;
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
  const block = fenced('diff', lines.map(diffLine));
  return lines.length > FOLD_AFTER_LINES ? folded(`${lines.length} lines`, block) : block;
}

/** The reason for an error is never folded. */
function detailsOf({ group }: Entry, lines: readonly Line[]): string {
  return group.level === 'error' ? partlyFolded(lines.map(diffLine)) : details(lines);
}

/** The first lines stay in view, since they say the worst. */
function partlyFolded(rows: readonly string[]): string {
  const [first, rest] = [rows.slice(0, FOLD_AFTER_LINES), rows.slice(FOLD_AFTER_LINES)];
  return (
    (first.length ? fenced('diff', first) : '') +
    (rest.length ? folded(count(rest.length, 'more line'), fenced('diff', rest)) : '')
  );
}

function contentsOf({ contents }: Entry): string {
  return contents ? folded('Contents', fenced('yaml', contents().trimEnd().split('\n').map(printable))) : '';
}

function fenced(language: string, rows: readonly string[]): string {
  const text = rows.join('\n');
  const fence = '`'.repeat(Math.max(3, longestBackticks(text) + 1));
  return `${fence}${language}\n${text}\n${fence}\n\n`;
}

function folded(summary: string, block: string): string {
  return `<details><summary>${summary}</summary>\n\n${block}</details>\n\n`;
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
