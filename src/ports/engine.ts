import type { Outcome, Write } from '../apiserver/requests.ts';
import { write } from '../apiserver/server.ts';
import type { JsonMap } from '../manifest/value.ts';
import type { Catalog } from '../schema/catalog.ts';

/** Something that can say what a write would do, without doing it. */
export interface Engine {
  readonly name: 'local' | 'server';
  /** `live` is the object that the write finds, if any. */
  readonly write: (request: Write, live: JsonMap | undefined) => Outcome | Promise<Outcome>;
}

/** The time on the entries that the local engine touches. It is later than any real one, and a plan leaves it out. */
export const PLANNED_TIME = '9999-12-31T23:59:59Z';

export function localEngine(catalog: Catalog): Engine {
  return { name: 'local', write: (request, live) => write(request, live, catalog, PLANNED_TIME) };
}
