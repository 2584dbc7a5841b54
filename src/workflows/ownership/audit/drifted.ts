// The hand edits that managedFields does not show, which only a comparison with the manifest finds.
import { groupBy } from '../../../model/object/group-by.ts';
import { storageKey } from '../../../model/object/identity.ts';
import { toManifest } from '../../../model/object/sensitive.ts';
import type { JsonMap } from '../../../model/object/value.ts';
import { type AppContext, planManifests } from '../../drift/app.ts';
import { drift } from '../../drift/drift.ts';
import type { Finding } from './case.ts';

/** What `drift` finds in these manifests' objects, less what their applier wrote and what `findings` already name. */
export async function driftFindings(
  manifests: readonly JsonMap[],
  findings: readonly Finding[],
  context: AppContext,
): Promise<Finding[]> {
  const scope = { ...context, clusterState: { ...context.clusterState, engine: 'local' as const } };
  const sourced = manifests.map((object) => toManifest(object, { file: '--manifest', line: 0 }));
  const app = await planManifests(sourced, undefined, scope);
  const appliers = app.client.controller?.managers ?? [app.client.manager];
  const earlier = groupBy(findings, storageKey);
  const { objects } = await drift({ ...scope, apps: [app], extra: false });
  return objects.flatMap(({ apiVersion, kind, namespace, name, fields: all, sensitive }): Finding[] => {
    const identity = { apiVersion, kind, namespace, name };
    const others = earlier.get(storageKey(identity)) ?? [];
    const named = new Set([...appliers, ...others.flatMap(({ managers }) => managers)]);
    const fields = all.filter(
      ({ field, manager }) => !(manager && named.has(manager)) && !others.some((one) => one.fields.includes(field)),
    );
    if (!fields.length) return [];
    return [
      {
        ...identity,
        code: 'DRIFT',
        severity: 'warning',
        message: 'it differs from its manifest',
        managers: [...new Set(fields.flatMap(({ manager }) => manager ?? []))],
        fields: fields.map(({ field }) => field),
        fieldCount: fields.length,
        steps: [
          { text: 'Give the same manifests to fieldwise drift -f, for the values and a patch that puts them back.' },
        ],
        caveats: [],
        sensitive,
      },
    ];
  });
}
