import type { Notice } from '../errors/errors.ts';
import type { Owner } from '../fields/entries.ts';
import type { Path } from '../fields/path.ts';
import type { Identity } from '../object/identity.ts';
import type { Json, JsonMap } from '../object/value.ts';

interface Request {
  readonly manager: string;
  /** A write to `scale` sends a Scale; its outcome holds the object that was scaled. */
  readonly subresource?: 'status' | 'scale';
}

/** A server-side apply. It creates the object if there is none. */
export interface Apply extends Request {
  readonly verb: 'apply';
  readonly object: JsonMap;
  readonly force?: boolean;
}

/** A POST or a PUT of a whole object. */
export interface Put extends Request {
  readonly verb: 'create' | 'update';
  readonly object: JsonMap;
  /** Whether an unknown field is refused, as kubectl asks by default, or dropped. */
  readonly strict?: boolean;
}

export interface Patch extends Request {
  readonly verb: 'patch';
  readonly target: Identity;
  readonly type: 'merge' | 'strategic';
  readonly patch: JsonMap;
  readonly strict?: boolean;
}

/** One request that changes one object. */
export type Write = Apply | Put | Patch;

/** A field that an apply would change and that another manager owns. */
export interface Conflict {
  readonly path: Path;
  readonly owner: Owner;
  readonly live: Json | undefined;
  readonly desired: Json | undefined;
}

/** A field that was sent and that the server does not know, and so does not store. */
export interface Dropped {
  readonly path: Path;
  readonly value: Json;
}

/** The server's response to a write. For a refusal, `attempted` is the object that it would have stored, if known. */
export type Outcome = {
  readonly caveats: readonly Notice[];
  /** The server's Warning headers. */
  readonly warnings?: readonly Notice[];
} & (
  | {
      readonly status: 'stored';
      readonly object: JsonMap;
      readonly dropped: readonly Dropped[];
      /** The other objects that the write changes, such as a quota's status. */
      readonly alsoStored?: readonly JsonMap[];
    }
  | { readonly status: 'conflict'; readonly conflicts: readonly Conflict[]; readonly attempted?: JsonMap }
  | {
      readonly status: 'invalid';
      readonly errors: readonly Notice[];
      readonly attempted?: JsonMap;
      /** Known when a real server has answered. */
      readonly httpStatus?: number;
      /** Whether admission refused it for a reason that a mutating webhook could remove. */
      readonly mutationMayHelp?: boolean;
    }
);

/** The outcome of leaving an object as it is. */
export function untouched(object: JsonMap): Outcome {
  return { status: 'stored', object, dropped: [], caveats: [] };
}
