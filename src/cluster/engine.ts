import type { User } from '../model/apiserver/context.ts';
import type { Outcome, Write } from '../model/apiserver/requests.ts';
import { write } from '../model/apiserver/write.ts';
import type { Notice } from '../model/errors/errors.ts';
import { type Identity, identityOf } from '../model/object/identity.ts';
import type { JsonMap } from '../model/object/value.ts';
import type { Catalog } from '../model/schema/catalog.ts';

export type EngineChoice = 'local' | 'server' | 'auto';

/** A write whose outcome could not be learnt. */
export interface Unanswered {
  readonly status: 'unknown';
  readonly reason: Notice;
}

/** Something that can say what a write would do, without doing it. */
export interface Engine {
  readonly name: 'local' | 'server';
  /** `live` is the object that the write finds, if any. */
  readonly write: (request: Write, live: JsonMap | undefined) => Outcome | Promise<Outcome | Unanswered>;
}

/** A real server, asked without storing anything. */
export interface DryRuns {
  /** Whether the user has the rights for this write. */
  readonly allows: (request: Write, exists: boolean) => Promise<boolean | Unanswered>;
  /** Who the server takes the user to be; undefined if it does not say. */
  readonly user: () => Promise<User | undefined>;
  readonly send: (request: Write) => Promise<Reply | Unanswered>;
}

/** A server's own words. A refusal (a Status) and the warnings may quote the object's values. */
export type Reply = { readonly warnings: readonly string[] } & (
  | { readonly status: 'accepted'; readonly object: JsonMap }
  | { readonly status: 'refused'; readonly refusal: JsonMap }
);

/** The time on the entries that an engine touches. It is later than any real one, and a plan leaves it out. */
export const PLANNED_TIME = '9999-12-31T23:59:59Z';

export function localEngine(catalog: Catalog): Engine {
  return { name: 'local', write: (request, live) => write(request, live, { catalog, now: PLANNED_TIME }) };
}

export function targetOf(request: Write): Identity {
  return 'target' in request ? request.target : identityOf(request.object);
}
