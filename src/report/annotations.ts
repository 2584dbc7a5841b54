import { groupBy } from '../manifest/group-by.ts';
import { type Digest, type Item, byGroup } from './digest.ts';
import { printable } from './printable.ts';
import { plainText } from './text/lines.ts';
import { count } from './words.ts';

/** GitHub shows this many annotations of each level for a step, and drops the rest without a word. */
const MAX_PER_LEVEL = 10;
const MAX_MESSAGE = 4000;

/** A report as GitHub Actions workflow commands, which annotate the file and line of each object. */
export function renderAnnotations(digest: Digest): string {
  const items = byGroup(digest).flatMap(([{ level }, some]) => (level === 'none' ? [] : some));
  const summary = [digest.summary, ...digest.notes.map(({ text }) => text)];
  const commands = [...groupBy(items, ({ group }) => group.level)].flatMap(([level, all]) => {
    // The summary takes one of the notices.
    const room = MAX_PER_LEVEL - Number(level === 'notice');
    if (all.length <= room) return all.map(annotation);
    const rest = all.slice(room - 1);
    const names = rest.map(({ subject, verdict }) => `${subject}: ${verdict}`);
    return [
      ...all.slice(0, room - 1).map(annotation),
      command(level, { title: count(rest.length, 'more object') }, names),
    ];
  });
  return [...commands, command('notice', { title: digest.title }, summary)].join('');
}

function annotation({ group, subject, verdict, source, lines }: Item): string {
  const inFile = source && !/^(?:<|\/dev\/|\/proc\/)/.test(source.file);
  const place: Record<string, string> = inFile
    ? { file: source.file.replace(/^(?:\.\/)+/, ''), line: String(source.line) }
    : {};
  return command(
    group.level,
    { ...place, title: `${subject}: ${verdict}` },
    lines.length ? lines.map(plainText) : [verdict],
  );
}

function command(level: string, properties: Readonly<Record<string, string>>, lines: readonly string[]): string {
  const text = lines.map(printable).join('\n');
  const message = text.length > MAX_MESSAGE ? `${text.slice(0, MAX_MESSAGE)}…` : text;
  const list = Object.entries(properties).map(
    ([name, value]) => `${name}=${printable(value).replace(/[%:,]/g, encodeURIComponent)}`,
  );
  return `::${level} ${list.join(',')}::${message.replace(/[%\n]/g, encodeURIComponent)}\n`;
}
