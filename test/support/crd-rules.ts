// Asks a real server and the model the same questions about CRDs and their rules, and gives both answers one form.
import { setTimeout as sleep } from 'node:timers/promises';
import { loadEngines } from '../../src/model/apiserver/validation/custom/engines.ts';
import { write } from '../../src/model/apiserver/write.ts';
import type { Bundle } from '../../src/model/schema/bundle.ts';
import { createCatalog } from '../../src/model/schema/catalog.ts';
import type { Cluster } from './control-plane.ts';
import { crdFor } from './crd.ts';
import { installCrds } from './writes.ts';

await loadEngines();

export interface Said {
  readonly object?: any;
  readonly errors: readonly { readonly field: string; readonly message: string }[];
  readonly warnings: readonly string[];
}

export interface Judge {
  /** A create, or with `live` an update. */
  write(object: any, options?: { live?: any; dryRun?: boolean }): Promise<Said>;
  /** Creates or replaces the CRD of `Case`, and waits until it is in force. */
  install(crd: any): Promise<void>;
}

/** The CRD of a kind `Case` with these top-level properties. `revision` is the default of a field of that name. */
export function crdWith(group: string, properties: object, revision = 1) {
  const all = { ...properties, revision: { type: 'integer', default: revision } };
  return crdFor(`${group}.test`, 'Case', all, { scope: 'Cluster' });
}

export const caseWith = (group: string, name: string, fields: object) => ({
  apiVersion: `${group}.test/v1`,
  kind: 'Case',
  metadata: { name },
  ...fields,
});

export function serverJudge(cluster: Cluster): Judge {
  const judge: Judge = {
    async write(object, { live, dryRun } = {}) {
      const path = `/apis/${object.apiVersion}/${object.kind.toLowerCase()}s${live ? `/${object.metadata.name}` : ''}`;
      const sent = live ? { ...object, metadata: live.metadata } : object;
      const {
        ok,
        body,
        warning = '',
      } = await cluster.request(live ? 'PUT' : 'POST', path + (dryRun ? '?dryRun=All' : ''), sent);
      const warnings = [...warning.matchAll(/299 - ("(?:\\.|[^"\\])*")/g)].map(([, quoted]) => JSON.parse(quoted!));
      return ok
        ? { object: body, errors: [], warnings }
        : { errors: body.details?.causes ?? [{ field: '', message: body.message }], warnings };
    },
    async install(crd) {
      await installCrds(cluster, [crd]);
      const wanted = crd.spec.versions[0].schema.openAPIV3Schema.properties.revision.default;
      const probe = caseWith(crd.spec.group.replace('.test', ''), 'probe', {});
      while ((await judge.write(probe, { dryRun: true })).object?.revision !== wanted) await sleep(50);
    },
  };
  return judge;
}

export function modelJudge(bundle: Bundle): Judge {
  let catalog = createCatalog(bundle);
  return {
    async write(object, { live } = {}) {
      const sent = live ? { ...object, metadata: { ...live.metadata, resourceVersion: '1' } } : object;
      const stored = live && { ...live, metadata: sent.metadata };
      const outcome = write({ verb: live ? 'update' : 'create', manager: 'test', object: sent }, stored, {
        catalog,
        now: '2030-01-01T00:00:00Z',
      });
      const errors = outcome.status === 'invalid' ? outcome.errors : [];
      return {
        object: outcome.status === 'stored' ? outcome.object : undefined,
        errors: errors.map(({ field = '', message }) => ({
          field: field.slice(1),
          message: message.replace(
            /^is refused: (.*?)(?: \(a rule of the CRD\); change the field to meet it)?$/s,
            '$1',
          ),
        })),
        warnings: (outcome.warnings ?? []).map(({ message }) => message.replace(/^the server warns: /, '')),
      };
    },
    async install(crd) {
      catalog = createCatalog(bundle, [crd]);
    },
  };
}
