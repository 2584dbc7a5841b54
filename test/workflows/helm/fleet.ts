// Releases made up for tests that need no real Helm: records, and the objects that the model says Helm 3 leaves.
import { configMap } from '../../support/helm/objects.ts';
import { recordOf } from '../../support/helm/records.ts';
import { manifestText, planStep, stateOf } from '../../support/helm/step.ts';

export const revision = (name: string, version: number, status: string, more = {}) => ({
  name,
  namespace: 'shop',
  version,
  info: { status },
  chart: { metadata: { name: 'app', version: '1.2.3' } },
  manifest: manifestText([configMap({ mode: 'fast' }, name)]),
  ...more,
});

/** A release's one record and its live objects. */
export async function installed(name: string, objects: any[], { more = {}, fieldManager = 'helm' } = {}) {
  const plan = await planStep(await stateOf([]), { helm: 3, objects, fieldManager }, name);
  const record = recordOf(revision(name, 1, 'deployed', { manifest: manifestText(objects), ...more }));
  return [record, ...plan.objects.map(({ result }) => result)] as any[];
}
