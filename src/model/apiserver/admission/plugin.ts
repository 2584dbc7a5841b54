import type { Notice } from '../../errors/errors.ts';
import { type Path, formatPath } from '../../fields/path.ts';
import { groupKind } from '../../object/identity.ts';
import type { JsonMap } from '../../object/value.ts';
import { withName } from '../../object/value-index.ts';
import type { Admission, Context, Lookup, Query } from '../context.ts';

export interface AdmissionContext extends Context {
  readonly admission: Admission;
  /** Whether the request is a DELETE. The object in hand is then the live one. */
  readonly deletes?: boolean;
  /** In the second round of mutating admission: the policies that asked to run again. */
  readonly reinvoked?: ReadonlySet<string>;
}

/** What a plugin makes of an object. With any error, the write is refused. */
export interface Decision {
  /** The changed object, from a mutating plugin. */
  readonly object?: JsonMap;
  readonly errors?: readonly Notice[];
  readonly warnings?: readonly Notice[];
  readonly caveats?: readonly Notice[];
  /** The other objects that the write changes, such as a quota's status. */
  readonly alsoStored?: readonly JsonMap[];
  /** Set by a mutating policy that has run: the mutating plugins then run once more, with these policies. */
  readonly reinvoked?: ReadonlySet<string>;
  /** Set with errors that no change to the object would cure. */
  readonly isFinal?: boolean;
}

/** Undefined when the plugin has nothing to say. `context.live` is the old object of an update. */
export type Hook = ((object: JsonMap, context: AdmissionContext) => Decision | undefined) & {
  /** Set if it has nothing to say about any other kind. */
  readonly kinds?: readonly string[] | undefined;
};

/** One of the API server's admission plugins, under the name that its flags use. */
export interface Plugin {
  readonly name: string;
  readonly mutate?: Hook;
  readonly validate?: Hook;
  /** Whether it judges what mutating webhooks commonly set, so that one of them may avert its refusal. */
  readonly judgesMutations?: boolean;
}

/** A hook for the writes to one kind, such as `Pod` or `Ingress.networking.k8s.io`, that are not to a subresource. */
export function on(kind: string, operations: 'create' | 'update' | 'both', hook: Hook): Hook {
  const limited: Hook = (object, context) => {
    const { resource, live, subresource } = context;
    if (subresource || operations === (live ? 'create' : 'update')) return undefined;
    return groupKind(resource) === kind ? hook(object, context) : undefined;
  };
  return Object.assign(limited, { kinds: [kind] });
}

/** The first of these hooks that has anything to say. */
export function either(...hooks: readonly Hook[]): Hook {
  const joined = hooks.reduce(
    (first, second) => (object, context) => first(object, context) ?? second(object, context),
  );
  const isLimited = hooks.every(({ kinds }) => kinds);
  return Object.assign(joined, { kinds: isLimited ? hooks.flatMap(({ kinds = [] }) => kinds) : undefined });
}

/** Finds an object in the list of its kind. Unlike a lookup by name, that takes one request for all the names. */
export function findNamed(lookup: Lookup, query: Query, name: string): { found?: JsonMap; isComplete: boolean } {
  const { objects, isComplete } = lookup({ ...query, holding: withName(name) });
  return { found: objects.at(-1), isComplete };
}

/** A refusal. Its message names the guard and the way out. */
export function denial(path: Path, message: string): Notice {
  return { code: 'ADMISSION_DENIED', message, ...(path.length > 0 && { field: formatPath(path) }) };
}

/** What the server would send in a Warning header. */
export function serverWarning(text: string): Notice {
  return { code: 'SERVER_WARNING', message: `the server warns: ${text}` };
}

export function operationOf({ live, deletes }: AdmissionContext): 'CREATE' | 'UPDATE' | 'DELETE' {
  return deletes ? 'DELETE' : live ? 'UPDATE' : 'CREATE';
}
