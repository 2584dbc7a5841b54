// One request as the form describes it, and the client that sends it.
import * as v from 'valibot';
import type { Applier, Prepared } from '../appliers/flow.ts';
import { kubectlClientSide } from '../appliers/kubectl/client-side.ts';
import { kubectlServerSide } from '../appliers/kubectl/server-side.ts';
import { type Notice, FieldwiseError } from '../model/errors/errors.ts';
import { formatPath } from '../model/fields/path.ts';
import { type Manifest, identityOf } from '../model/object/identity.ts';
import { type JsonMap, at, isEmpty, mapAt, omit } from '../model/object/value.ts';
import type { Catalog } from '../model/schema/catalog.ts';
import { parseManifests } from '../model/yaml/manifests.ts';

export const REQUEST = v.object({
  manifest: v.string(),
  manager: v.pipe(v.string(), v.maxLength(128)),
  method: v.picklist(['server-side', 'client-side', 'patch', 'scale']),
  force: v.optional(v.boolean()),
});

export type Request = Readonly<v.InferOutput<typeof REQUEST>>;
export type Method = Request['method'];

/** The file name that the manifest has in errors. */
export const FILE = 'manifest';

/** The objects that a request sends. Throws if there are none. */
export function manifestsOf({ manifest }: Request): Manifest[] {
  const manifests = parseManifests(manifest, FILE);
  if (manifests.length) return manifests;
  throw new FieldwiseError(
    'NO_OBJECTS',
    manifest.trim() ? 'the manifest has no object in it' : 'the manifest is empty',
    {
      hint: 'Write an object with apiVersion, kind and metadata.name. A line that starts with # is a comment.',
    },
  );
}

export function clientFor(request: Request): Applier {
  const { method, manager, force = false } = request;
  if (!manager.trim()) throw new FieldwiseError('USAGE', 'Manager is empty', { hint: 'Give it a name, such as ci.' });
  const client =
    method === 'server-side'
      ? kubectlServerSide(manager, force)
      : method === 'client-side'
        ? kubectlClientSide(manager)
        : patchClient(request);
  return { ...client, prepare: (object, _live, catalog) => prepare(object, method, catalog) };
}

/** A patch of the object, or of its scale. As with kubectl edit, an unknown field is refused. */
function patchClient({ method, manager }: Request): Applier {
  return {
    manager,
    *apply(patch, _live, catalog) {
      const target = identityOf(patch);
      const type = method === 'patch' && catalog.find(target)?.origin === 'built-in' ? 'strategic' : 'merge';
      const subresource = method === 'scale' ? 'scale' : undefined;
      return yield { verb: 'patch', type, target, patch, manager, subresource, strict: true };
    },
  };
}

const STATUS_IGNORED: Notice = {
  code: 'FIELD_DROPPED',
  field: '.status',
  message: 'is ignored: only a write to the status subresource changes it',
};

/** Refuses or points out what the model would pass over in silence. */
function prepare(object: JsonMap, method: Method, catalog: Catalog): Prepared {
  const identity = identityOf(object);
  const resource = catalog.find(identity);
  if (!resource) {
    // A plan guesses at an unknown kind, whose CRD it may not have been given. This cluster is known to lack the CRD.
    const message = `names ${identity.kind}, which this cluster does not serve in ${identity.apiVersion}; check the spelling, or send its CustomResourceDefinition first`;
    const refusal = catalog.whyNotServed(identity) ?? { code: 'NOT_FOUND', field: '.kind', message };
    return { object, caveats: [], refusal };
  }
  if (method === 'scale') return { object, caveats: [], refusal: whyNotScale(object) };
  const status = at(object, 'status');
  return { object, caveats: resource.hasStatus && status && !isEmpty(status) ? [STATUS_IGNORED] : [] };
}

function whyNotScale(object: JsonMap): Notice | undefined {
  const [extra] = [
    ...Object.keys(omit(mapAt(object, 'spec'), 'replicas')).map((key) => ['spec', key]),
    ...Object.keys(omit(mapAt(object, 'metadata'), 'name', 'namespace')).map((key) => ['metadata', key]),
    ...Object.keys(omit(object, 'apiVersion', 'kind', 'metadata', 'spec')).map((key) => [key]),
  ];
  if (extra) {
    const message =
      'cannot be sent by scale, which sets only .spec.replicas; correct it, remove it, or choose another method';
    return { code: 'UNKNOWN_FIELD', field: formatPath(extra), message };
  }
  if (at(object, 'spec', 'replicas') !== undefined) return undefined;
  return { code: 'REQUIRED', field: '.spec.replicas', message: 'is required by scale' };
}
