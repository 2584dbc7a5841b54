import { describeSource } from '../../model/errors/errors.ts';
import { groupBy } from '../../model/object/group-by.ts';
import { AT_REVISION } from '../../model/text/at-revision.ts';
import { count, shortened } from '../../model/text/words.ts';
import { type Digest, type Item, byGroup } from '../parts/digest.ts';
import { plainText, printed } from '../parts/lines.ts';
import { printable } from '../parts/printable.ts';

/** GitHub shows this many annotations of each level for a step, and drops the rest without a word. */
const MAX_PER_LEVEL = 10;
const MAX_MESSAGE = 4000;
const MAX_TITLE = 250;

/** Tells a file with a colon in its name from `REF:PATH`. */
export type IsFile = (name: string) => boolean;

/** A report as GitHub Actions workflow commands, which annotate the file and line of each object. */
export function renderAnnotations(digest: Digest, warning?: string, isFile: IsFile = () => false): string {
  const annotate = (item: Item): string => annotation(item, isFile);
  const items = byGroup(digest).flatMap(([{ level }, some]) => (level === 'none' ? [] : some));
  const summary = [digest.summary, ...digest.notes.map(({ text }) => text)];
  const commands = [...groupBy(items, ({ group }) => group.level)].flatMap(([level, all]) => {
    // The summary takes one of the notices, and the caller's own warning one of the warnings.
    const room = MAX_PER_LEVEL - Number(level === 'notice' || (level === 'warning' && !!warning));
    if (all.length <= room) return all.map(annotate);
    const rest = all.slice(room - 1);
    const names = rest.map(({ subject, verdict }) => `${subject}: ${verdict}`);
    return [
      ...all.slice(0, room - 1).map(annotate),
      command(level, { title: count(rest.length, 'more object') }, names),
    ];
  });
  const own = warning ? [command('warning', { title: 'fieldwise' }, [warning])] : [];
  return [...commands, ...own, command('notice', { title: digest.title }, summary)].join('');
}

/** What is not in the checkout: a stream, a pulled source, and the base of a review. */
const ELSEWHERE = /^(?:<|\/dev\/|\/proc\/|base:|[a-z]+:\/\/|[\w.-]+@[\w.-]+:)/;

function annotation({ group, subject, verdict, source, lines }: Item, isFile: IsFile): string {
  const revision = source && AT_REVISION.test(source.file) && !isFile(source.file);
  const file =
    source && !ELSEWHERE.test(source.file) && (revision ? source.file.replace(AT_REVISION, '') : source.file);
  const place: Record<string, string> = file ? { file: file.replace(/^(?:\.\/)+/, ''), line: String(source.line) } : {};
  return command(group.level, { ...place, title: shortened(`${subject}: ${verdict}`, MAX_TITLE) }, [
    ...(lines.length ? printed(lines).map(plainText) : [verdict]),
    // The checkout may have other lines than that revision.
    ...(revision ? [`from ${describeSource(source)}`] : []),
  ]);
}

function command(level: string, properties: Readonly<Record<string, string>>, lines: readonly string[]): string {
  const message = shortened(lines.map(printable).join('\n'), MAX_MESSAGE);
  const list = Object.entries(properties).map(
    ([name, value]) => `${name}=${printable(value).replace(/[%:,]/g, encodeURIComponent)}`,
  );
  return `::${level} ${list.join(',')}::${message.replace(/[%\n]/g, encodeURIComponent)}\n`;
}
