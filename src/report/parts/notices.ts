import { type Notice, describeNotice } from '../../model/errors/errors.ts';
import { groupBy } from '../../model/object/group-by.ts';
import { type Identity, label } from '../../model/object/identity.ts';
import { firstOf } from '../../model/text/words.ts';
import { type Line, type Tone, line } from './lines.ts';

const MAX_NAMED = 2;

/** A line for each notice, such as `error: .spec.replicas must be at least 0`. */
export function noticeLines(lead: string, notices: readonly Notice[], tone: Tone): Line[] {
  return notices.map((notice) => line(`${lead}: ${describeNotice(notice)}`, tone));
}

/** The reports on ownership call their caveats notes. */
export function caveatNotes(caveats: readonly Notice[]): Line[] {
  return noticeLines('note', caveats, 'warning');
}

/** One faint line for each text, with the first names that it is said of. */
export function caveatsFor(uses: readonly { readonly name: string; readonly caveat: Notice }[]): Line[] {
  return [...groupBy(uses, ({ caveat }) => describeNotice(caveat))].map(([text, same]) => {
    const names = same.map(({ name }) => name);
    return line(`caveat for ${firstOf(names, MAX_NAMED)}: ${text}`, 'faint');
  });
}

/** One line for each text, with the objects that it is said of. */
export function caveatsByText(caveats: readonly (Notice & { readonly object?: Identity })[]): Line[] {
  return [...groupBy(caveats, describeNotice)].map(([text, same]) => {
    const names = same.flatMap(({ object }) => (object ? label(object) : []));
    if (names.length < 2) return line(`caveat: ${[...names, text].join(': ')}`, 'warning');
    const more = names.length > MAX_NAMED ? () => names.map((name) => line(`    ${name}`, 'faint')) : undefined;
    return { ...line(`caveat for ${firstOf(names, MAX_NAMED)}: ${text}`, 'warning'), more };
  });
}
