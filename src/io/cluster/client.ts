import { join } from 'node:path';
import type { User } from '../../model/apiserver/context.ts';
import { FieldwiseError } from '../../model/errors/errors.ts';
import { groupOf } from '../../model/object/identity.ts';
import { type JsonMap, at, listAt, mapAt, stringAt } from '../../model/object/value.ts';
import { userFolder } from '../files/user-folders.ts';
import { demand } from './answers.ts';
import { type Discovery, type Resource, discover } from './discovery.ts';
import { type ListOptions, listObjects } from './list.ts';
import { type ObjectName, type Read, type Write, type Written, getObject, writeObject } from './objects.ts';
import { readOpenApi, readOpenApiIndex } from './openapi.ts';
import type { ConnectOptions } from './options.ts';
import { findTarget } from './target.ts';
import { type Transport, createTransport } from './transport.ts';

/**
 * One cluster, as one user. Call it as concurrently as you like: it keeps 8 requests in flight.
 * A fault that dooms every request (credentials, certificates, no route) rejects with a FieldwiseError everywhere.
 * `get` and `write` return any other fault as an outcome; the rest reject with it.
 */
export interface KubeClient {
  /** The server's URL, safe to show. */
  readonly server: string;
  /** From the options, the context or the pod, and otherwise `default`. */
  readonly namespace: string;
  /** Asked once. */
  version(): Promise<ServerVersion>;
  /** Asked once. Look resources up in it with `resolveKind` and `resolveType`. */
  discovery(): Promise<Discovery>;
  get(resource: Resource, id: ObjectName): Promise<Read>;
  /** Pages of objects. Without the right to list, it rejects with the code CLUSTER_FORBIDDEN. */
  list(resource: Resource, options?: ListOptions): AsyncIterable<readonly JsonMap[]>;
  write(resource: Resource, write: Write): Promise<Written>;
  /** Whether the user may do this. Each question is asked once; one without a name covers every object. */
  can(verb: string, resource: Resource, scope?: Partial<ObjectName>): Promise<boolean>;
  /** Who the server takes the user to be. Asked once. */
  user(): Promise<User>;
  /** The OpenAPI v3 document of an apiVersion, less all but its schemas, or undefined if the cluster publishes none. */
  openApi(apiVersion: string): Promise<JsonMap | undefined>;
}

interface ServerVersion {
  /** Such as `1.34`: the version whose behaviour the server has, which is an older one while it emulates that. */
  readonly kubeVersion: string;
  /** Such as `v1.34.3-eks-1`. */
  readonly gitVersion: string;
}

/** A client for the cluster that kubectl would use. It dials at its first request, and needs no closing. */
export async function connect(options: ConnectOptions = {}): Promise<KubeClient> {
  const env = options.env ?? process.env;
  const target = await findTarget(options, env);
  if (!target) {
    throw new FieldwiseError(
      'NO_CLUSTER',
      'no cluster is configured: no kubeconfig has a current context that names one',
      {
        hint:
          'Name one with --kubeconfig or --context. To work offline, save the live objects with\n' +
          '`kubectl get -o yaml --show-managed-fields` and pass that file as --live.',
      },
    );
  }
  const transport = createTransport(target, options, env);
  const cacheDir = join(userFolder('XDG_CACHE_HOME', env), 'openapi');
  const answers = new Map<string, Promise<unknown>>();
  const once = <T>(question: readonly unknown[], ask: () => Promise<T>): Promise<T> => {
    const key = JSON.stringify(question);
    if (!answers.has(key)) answers.set(key, ask());
    return answers.get(key) as Promise<T>;
  };
  return {
    server: target.server,
    namespace: target.namespace,
    version: () => once(['version'], () => readVersion(transport)),
    discovery: () => once(['discovery'], () => discover(transport)),
    get: (resource, id) => getObject(transport, resource, id),
    list: (resource, listOptions) => listObjects(transport, resource, listOptions),
    write: (resource, write) => writeObject(transport, resource, write),
    can(verb, { apiVersion, plural, namespaced }, { namespace = '', name = '', subresource = '' } = {}) {
      // The server authorises a request for a Namespace as one inside that namespace.
      const inside = namespaced ? namespace : apiVersion === 'v1' && plural === 'namespaces' ? name : '';
      const attributes = { verb, group: groupOf(apiVersion), resource: plural, subresource, namespace: inside, name };
      return once(['can', attributes], () => reviewAccess(transport, attributes));
    },
    user: () => once(['user'], () => reviewUser(transport)),
    openApi: (apiVersion) =>
      once(['openapi', apiVersion], async () => {
        const index = await once(['openapi'], () => readOpenApiIndex(transport));
        return readOpenApi(transport, index, apiVersion, cacheDir);
      }),
  };
}

async function readVersion(transport: Transport): Promise<ServerVersion> {
  const fits = (body: JsonMap): boolean => /^v\d+\.\d+/.test(stringAt(body, 'gitVersion'));
  const body = await demand(transport, { path: ['version'] }, "read the cluster's version", fits);
  const gitVersion = stringAt(body, 'gitVersion');
  const emulated = `${stringAt(body, 'emulationMajor')}.${stringAt(body, 'emulationMinor')}`;
  return { gitVersion, kubeVersion: /\d+\.\d+/.exec(`${emulated} ${gitVersion}`)?.[0] ?? '' };
}

async function reviewAccess(transport: Transport, resourceAttributes: JsonMap): Promise<boolean> {
  const review = await demand(
    transport,
    {
      method: 'POST',
      path: ['apis', 'authorization.k8s.io', 'v1', 'selfsubjectaccessreviews'],
      body: { apiVersion: 'authorization.k8s.io/v1', kind: 'SelfSubjectAccessReview', spec: { resourceAttributes } },
    },
    'ask which rights you have',
    (body) => body['kind'] === 'SelfSubjectAccessReview',
  );
  return at(review, 'status', 'allowed') === true;
}

async function reviewUser(transport: Transport): Promise<User> {
  const review = await demand(
    transport,
    {
      method: 'POST',
      path: ['apis', 'authentication.k8s.io', 'v1', 'selfsubjectreviews'],
      body: { apiVersion: 'authentication.k8s.io/v1', kind: 'SelfSubjectReview' },
    },
    'ask who you are',
    (body) => body['kind'] === 'SelfSubjectReview',
  );
  const info = mapAt(review, 'status', 'userInfo');
  return { ...info, username: stringAt(info, 'username'), groups: listAt(info, 'groups').map((one) => stringAt(one)) };
}
