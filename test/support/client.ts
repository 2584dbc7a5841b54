import { expect } from 'vitest';
import type { KubeClient } from '../../src/io/cluster/client.ts';
import type { Resource } from '../../src/io/cluster/discovery.ts';
import { FieldwiseError } from '../../src/model/errors/errors.ts';

/** A resource that is known without discovery, so that a test can count its requests. */
export const CONFIG_MAPS: Resource = {
  apiVersion: 'v1',
  kind: 'ConfigMap',
  plural: 'configmaps',
  singular: 'configmap',
  shortNames: ['cm'],
  namespaced: true,
  verbs: ['create', 'delete', 'deletecollection', 'get', 'list', 'patch', 'update', 'watch'],
  subresources: [],
};

export const configMap = (name: string, data = {}, labels = {}) => ({
  apiVersion: 'v1',
  kind: 'ConfigMap',
  metadata: { name, labels },
  data,
});

/** The error that something fails with, which must be one that tells the user what to do. */
export async function errorOf(attempt: Promise<unknown>) {
  const error = await attempt.then(
    () => undefined,
    (thrown) => thrown,
  );
  expect(error).toBeInstanceOf(FieldwiseError);
  expect(error.hint).toBeTruthy();
  return error as FieldwiseError;
}

export async function pagesOf(pages: ReturnType<KubeClient['list']>) {
  const all: any[][] = [];
  for await (const page of pages) all.push([...page]);
  return all;
}

export const namesIn = (pages: any[][]) => pages.flat().map(({ metadata }) => metadata.name);

/** Who the server takes this client's user for. */
export async function whoAmI(client: KubeClient) {
  const type = { apiVersion: 'authentication.k8s.io/v1', kind: 'SelfSubjectReview' };
  const resource = { ...CONFIG_MAPS, ...type, plural: 'selfsubjectreviews', namespaced: false };
  const write = { verb: 'create', namespace: '', name: '', body: type, dryRun: true, fieldManager: 'test' } as const;
  const written = await client.write(resource, write);
  if (written.outcome === 'unknown') throw written.error;
  if (written.outcome === 'refused') throw new Error(JSON.stringify(written.status));
  return (written.object as any).status.userInfo;
}
