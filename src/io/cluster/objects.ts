import { FieldwiseError } from '../../model/errors/errors.ts';
import { label } from '../../model/object/identity.ts';
import { type Json, type JsonMap, isMap, stringAt } from '../../model/object/value.ts';
import { explainResponse } from './answers.ts';
import { type Resource, apiPath } from './discovery.ts';
import { isPassing } from './faults.ts';
import { type Response, type Transport, isStatus } from './transport.ts';

/** Names one object of a resource. The namespace is ignored for a resource that has none. */
export interface ObjectName {
  readonly namespace: string;
  readonly name: string;
  readonly subresource?: string;
}

export type Read =
  | { readonly outcome: 'found'; readonly object: JsonMap }
  /** The API server itself said that this object does not exist. */
  | { readonly outcome: 'absent' }
  | { readonly outcome: 'forbidden' | 'unreadable'; readonly error: FieldwiseError };

const VERBS = {
  create: ['POST', 'application/json'],
  update: ['PUT', 'application/json'],
  apply: ['PATCH', 'application/apply-patch+yaml'],
  'merge-patch': ['PATCH', 'application/merge-patch+json'],
  'strategic-patch': ['PATCH', 'application/strategic-merge-patch+json'],
} as const;

/** For a `create`, the name is only used in messages, and may be empty. */
export interface Write extends ObjectName {
  readonly verb: keyof typeof VERBS;
  readonly body: Json;
  /** Has no default, so that nothing is stored by omission. */
  readonly dryRun: boolean;
  readonly fieldManager: string;
  readonly force?: boolean;
  readonly fieldValidation?: 'Strict' | 'Warn' | 'Ignore';
}

/** A status and its warnings may quote the object's values. Mask them before they are shown. */
export type Written =
  | {
      readonly outcome: 'accepted';
      readonly object: JsonMap;
      readonly warnings: readonly string[];
    }
  | {
      readonly outcome: 'refused';
      readonly code: number;
      readonly status: JsonMap;
      readonly warnings: readonly string[];
    }
  /** There was no verdict. Unless it was a dry run, the write may or may not have been stored. */
  | { readonly outcome: 'unknown'; readonly error: FieldwiseError };

/** The path of a resource's objects in one namespace, or in all when that is empty. */
export function collectionPath({ apiVersion, namespaced, plural }: Resource, namespace: string): string[] {
  return [...apiPath(apiVersion), ...(namespaced && namespace ? ['namespaces', namespace] : []), plural];
}

/** No object or namespace can have such a name. The server unescapes a path before it routes, so none is ever sent. */
export function isImpossibleName(name: string): boolean {
  return /^\.{0,2}$|[/%]/.test(name);
}

function objectPath(resource: Resource, { namespace, name, subresource }: ObjectName): string[] {
  return [...collectionPath(resource, namespace), name, ...(subresource ? [subresource] : [])];
}

function describe({ kind, namespaced }: Resource, { namespace, name }: ObjectName): string {
  return label({ kind, name, namespace: namespaced ? namespace : '' });
}

export async function getObject(transport: Transport, resource: Resource, id: ObjectName): Promise<Read> {
  if (resource.namespaced && !id.namespace) throw new TypeError('a namespaced object is read from a namespace');
  if (isImpossibleName(id.name) || (resource.namespaced && isImpossibleName(id.namespace)))
    return { outcome: 'absent' };
  let response: Response;
  try {
    response = await transport.send({ path: objectPath(resource, id) });
  } catch (error) {
    if (!isPassing(error)) throw error;
    return { outcome: 'unreadable', error };
  }
  const { code, body } = response;
  if (code === 200 && body && stringAt(body, 'metadata', 'name') === id.name) return { outcome: 'found', object: body };
  // The 404 for an unknown path names no object. The one for a subresource that a custom resource lacks does.
  const hasPath = !id.subresource || resource.subresources.includes(id.subresource);
  if (code === 404 && hasPath && isStatus(body) && stringAt(body, 'details', 'name') === id.name) {
    return { outcome: 'absent' };
  }
  const error = explainResponse(transport, response, `read ${describe(resource, id)}`);
  return { outcome: error.code === 'CLUSTER_FORBIDDEN' ? 'forbidden' : 'unreadable', error };
}

export async function writeObject(transport: Transport, resource: Resource, write: Write): Promise<Written> {
  const { verb, body, dryRun, fieldManager, fieldValidation, force } = write;
  const inPath = [...(resource.namespaced ? [write.namespace] : []), ...(verb === 'create' ? [] : [write.name])];
  if (inPath.some(isImpossibleName)) {
    const message = 'a name or a namespace may not be empty, "." or "..", nor contain "/" or "%"';
    const status = { kind: 'Status', status: 'Failure', reason: 'BadRequest', code: 400, message };
    return { outcome: 'refused', code: 400, status, warnings: [] };
  }
  const unknown = (error: FieldwiseError): Written => {
    const hint = `The write may have been stored. Look at ${describe(resource, write)} before you try again.`;
    return { outcome: 'unknown', error: dryRun ? error : new FieldwiseError(error.code, error.message, { hint }) };
  };
  let response: Response;
  try {
    response = await transport.send({
      method: VERBS[verb][0],
      contentType: VERBS[verb][1],
      path: verb === 'create' ? collectionPath(resource, write.namespace) : objectPath(resource, write),
      query: {
        fieldManager,
        fieldValidation,
        dryRun: dryRun ? 'All' : '',
        force: force && verb === 'apply' ? 'true' : '',
      },
      body,
      persists: !dryRun,
    });
  } catch (error) {
    if (!isPassing(error)) throw error;
    return unknown(error);
  }
  const { code, body: answer, warnings } = response;
  if (code < 300 && answer && stringAt(answer, 'kind') && isMap(answer['metadata']) && answer['kind'] !== 'Status') {
    return { outcome: 'accepted', object: answer, warnings };
  }
  if (isStatus(answer) && isVerdict(code, answer)) return { outcome: 'refused', code, status: answer, warnings };
  return unknown(explainResponse(transport, response, `write ${describe(resource, write)}`));
}

/** Whether a failure judges the request, rather than telling of trouble in the cluster. */
function isVerdict(code: number, status: JsonMap): boolean {
  if (code !== 500) return code >= 400 && code < 500 && code !== 429;
  // An apply that does not fit the schema is refused with a 500, which only its message tells from an outage.
  return /^failed to (create typed (patch|live) object|create manager for existing fields|convert new object)/.test(
    stringAt(status, 'message'),
  );
}
