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

/** Predicts what a write would do: the model, or a server's dry run. */
export interface Engine {
  readonly name: 'local' | 'server';
  /** `live` is the object that is stored before the write, if any. */
  readonly write: (request: Write, live: JsonMap | undefined) => Outcome | Promise<Outcome | Unanswered>;
}

/** Access to a real server that stores nothing. */
export interface DryRuns {
  /** Whether the user has the rights for this write. */
  readonly allows: (request: Write, exists: boolean) => Promise<boolean | Unanswered>;
  /** The user that the server authenticates us as; undefined if it does not say. */
  readonly user: () => Promise<User | undefined>;
  readonly send: (request: Write) => Promise<Reply | Unanswered>;
}

/** A server's raw response. A refusal (a Status) and the warnings may quote the object's values. */
export type Reply = { readonly warnings: readonly string[] } & (
  | { readonly status: 'accepted'; readonly object: JsonMap }
  | { readonly status: 'refused'; readonly refusal: JsonMap }
);

/** The time on the entries that a planned write touches. It sorts after any real time, and reports leave it out. */
export const PLANNED_TIME = '9999-12-31T23:59:59Z';

export function localEngine(catalog: Catalog): Engine {
  return { name: 'local', write: (request, live) => write(request, live, { catalog, now: PLANNED_TIME }) };
}

export function targetOf(request: Write): Identity {
  return 'target' in request ? request.target : identityOf(request.object);
}
