import type { Notice } from '../../errors/errors.ts';
import type { JsonMap } from '../../object/value.ts';
import type { Admission, Context } from '../context.ts';

export interface AdmissionContext extends Context {
  readonly admission: Admission;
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
}

/** Undefined when the plugin has nothing to say. `context.live` is the old object of an update. */
export type Hook = (object: JsonMap, context: AdmissionContext) => Decision | undefined;

/** One of the API server's admission plugins, under the name that its flags use. */
export interface Plugin {
  readonly name: string;
  readonly mutate?: Hook;
  readonly validate?: Hook;
}
