// Drives the ownership commands against a real server.
import { join } from 'node:path';
import { expect } from 'vitest';
import { ROOT, fieldwise, folder, run } from './cli.ts';
import { freshNamespace } from './cluster.ts';
import type { Cluster } from './control-plane.ts';

export function deployment(name: string, container: object = {}, spec: object = {}, pod: object = {}) {
  const labels = { app: name };
  const containers = [{ name: 'web', image: 'example/web:1', ...container }];
  return {
    apiVersion: 'apps/v1',
    kind: 'Deployment',
    metadata: { name },
    spec: {
      selector: { matchLabels: labels },
      template: { metadata: { labels }, spec: { containers, ...pod } },
      ...spec,
    },
  };
}

export const RESOURCES = { resources: { limits: { memory: '1Gi' }, requests: { cpu: '100m' } } };
export const containerOf = (object: any) => object.spec.template.spec.containers[0];

/** An object without what changes by itself or with its owners. */
export function valuesOf(object: any) {
  const { status: _status, metadata, ...rest } = object;
  const {
    managedFields: _entries,
    resourceVersion: _version,
    generation: _generation,
    annotations,
    ...more
  } = metadata;
  const isNote = (key: string) => /last-applied-configuration$|^deployment\.kubernetes\.io\//.test(key);
  const kept = Object.entries(annotations ?? {}).filter(([key]) => !isNote(key));
  return { ...rest, metadata: { ...more, annotations: Object.fromEntries(kept) } };
}

/** The entries that no controller writes. */
export const claimsIn = (object: any) =>
  (object.metadata.managedFields ?? []).filter((entry: any) => entry.subresource !== 'status');
export const managersIn = (object: any): string[] =>
  claimsIn(object)
    .map((entry: any) => entry.manager)
    .sort();

/** A fresh namespace, a folder for undo records, and the programs pointed at both. */
export async function workbench(cluster: Cluster) {
  const namespace = await freshNamespace(cluster);
  const state = folder();
  const env = { ...cluster.env, XDG_STATE_HOME: state, XDG_CONFIG_HOME: state, XDG_CACHE_HOME: join(state, 'cache') };
  const kubectl = async (line: string, input?: object | string) => {
    const text = typeof input === 'object' ? JSON.stringify(input) : input;
    const { code, stdout, stderr } = await cluster.kubectl([...line.split(' '), '-n', namespace], text);
    expect(code, stderr).toBe(0);
    return stdout;
  };
  const command = (line: string, ...more: string[]) =>
    fieldwise([...line.split(' '), ...more, ...(line.startsWith('undo') ? [] : ['-n', namespace])], { env });
  const pathOf = (plural: string, name: string) =>
    `${plural === 'deployments' ? '/apis/apps/v1' : '/api/v1'}/namespaces/${namespace}/${plural}/${name}`;
  return {
    namespace,
    env,
    records: join(state, 'fieldwise'),
    kubectl,
    command,
    pathOf,
    json: async (line: string, ...more: string[]) => {
      const { stdout, stderr } = await command(line, ...more, '-o', 'json');
      expect(stdout, stderr).not.toBe('');
      return JSON.parse(stdout);
    },
    /** Runs a printed command in a shell, as it was printed. */
    paste: async (printed: string, shellEnv: Record<string, string> = env) => {
      const define = `fieldwise() { "${process.execPath}" "${join(ROOT, 'dist/cli.js')}" "$@" --yes; }`;
      const { code, stdout, stderr } = await run('bash', ['-c', `${define}\n${printed}`], { env: shellEnv });
      expect(code, printed + stdout + stderr).toBe(0);
    },
    get: async (plural: string, name: string) => (await cluster.request('GET', pathOf(plural, name))).body,
    apply: async (manager: string, object: any, force = false) => {
      const path = pathOf(`${object.kind.toLowerCase()}s`, object.metadata.name);
      const { ok, body } = await cluster.request('PATCH', `${path}?fieldManager=${manager}&force=${force}`, object);
      expect(ok, body.message).toBe(true);
      return body;
    },
    patch: async (manager: string, plural: string, name: string, patch: object) => {
      const path = `${pathOf(plural, name)}?fieldManager=${manager}`;
      const { ok, body } = await cluster.request('PATCH', path, patch, 'application/strategic-merge-patch+json');
      expect(ok, body.message).toBe(true);
      return body;
    },
  };
}
