import { type Notice, describeSource } from '../errors/errors.ts';
import { groupBy } from './group-by.ts';
import type { Manifest } from './identity.ts';

const PLACES_SHOWN = 3;

/** The notes on these manifests as a report's caveats: one for each code, with its first few files and lines. */
export function inputCaveats(manifests: readonly Manifest[]): Notice[] {
  const placed = manifests
    .filter(({ notes }) => notes)
    .flatMap(
      // An object that Helm rendered has its template as its source, and the note's line is one of Helm's output.
      ({ notes = [], source }) => notes.map((note) => (note.source.file === source.file ? note : { ...note, source })),
    );
  return [...groupBy(placed, ({ code }) => code)].map(([code, notes]) => {
    const places = notes.slice(0, PLACES_SHOWN).map(({ source }) => describeSource(source));
    const more = notes.length > PLACES_SHOWN ? ` and ${notes.length - PLACES_SHOWN} more` : '';
    return { code, message: `${notes[0]?.message} (${places.join(', ')}${more})` };
  });
}
