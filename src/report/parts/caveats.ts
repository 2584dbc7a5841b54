import { type Notice, describeNotice } from '../../model/errors/errors.ts';
import { groupBy } from '../../model/object/group-by.ts';
import { type Identity, label } from '../../model/object/identity.ts';
import { firstOf } from '../../model/text/words.ts';
import { type Line, line } from './lines.ts';

const MAX_NAMED = 2;

/** One line for each text, with the objects that it is said of. */
export function caveatsByText(caveats: readonly (Notice & { readonly object?: Identity })[]): Line[] {
  return [...groupBy(caveats, describeNotice)].map(([text, same]) => {
    const names = same.flatMap(({ object }) => (object ? label(object) : []));
    if (names.length < 2) return line(`caveat: ${[...names, text].join(': ')}`, 'warning');
    const more = names.length > MAX_NAMED ? () => names.map((name) => line(`    ${name}`, 'faint')) : undefined;
    return { ...line(`caveat for ${firstOf(names, MAX_NAMED)}: ${text}`, 'warning'), more };
  });
}
