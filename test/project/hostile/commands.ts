// What each command prints, in each of its formats, less the manifests that are its product.
import { HOOK, parseRendering } from '../../../src/appliers/helm/rendering.ts';
import { savedObjectsState } from '../../../src/cluster/saved/objects.ts';
import { formatSnapshot } from '../../../src/cluster/saved/snapshot.ts';
import { unpackRecord } from '../../../src/io/cluster/helm-records.ts';
import { withEntries } from '../../../src/model/fields/entries.ts';
import { parsePattern } from '../../../src/model/fields/pattern.ts';
import type { Manifest } from '../../../src/model/object/identity.ts';
import { withAt } from '../../../src/model/object/value.ts';
import { renderHelmStatusText } from '../../../src/report/kinds/helm-status.ts';
import { renderOutcomeText, renderRepairText } from '../../../src/report/kinds/repair.ts';
import { renderWhyText } from '../../../src/report/kinds/why.ts';
import { render, renderData } from '../../../src/report/render.ts';
import { helmPlan } from '../../../src/workflows/helm/plan.ts';
import { helmStatus } from '../../../src/workflows/helm/status.ts';
import { audit } from '../../../src/workflows/ownership/audit/audit.ts';
import { blame, extract, why } from '../../../src/workflows/ownership/ownership.ts';
import { type Proposal, proposeRepair, proposeUndo } from '../../../src/workflows/ownership/repairs/repair.ts';
import { plan } from '../../../src/workflows/plan/plan.ts';
import { redactSnapshot } from '../../../src/workflows/redact/snapshot.ts';
import { application, kustomization, syncOf } from '../../support/gitops/plan.ts';
import { recordOf } from '../../support/helm/records.ts';
import { manifestText } from '../../support/helm/step.ts';
import { revision } from '../../workflows/helm/fleet.ts';
import { FORMATS, bundle } from './support.ts';

type Call = () => unknown;

const inFormats = (report: any, layout = {}) => FORMATS.map((format) => render(report, format, layout));
const withData = (report: any, text: string) => [text, renderData(report, 'json'), renderData(report, 'yaml')];
const objectsOf = (manifests: readonly Manifest[]) => manifests.map(({ object }) => object);
const asHook = (object: any) => withAt(object, ['metadata', 'annotations', HOOK], 'pre-upgrade,pre-rollback');

/** `plan` as Argo CD and as Flux. */
export function syncCalls(manifests: readonly Manifest[], live: any[], filter: any): Call[] {
  const apps = [
    application({ destination: { namespace: 'default' } }),
    application({ destination: { namespace: 'default' }, syncPolicy: { syncOptions: ['ServerSideApply=true'] } }),
    kustomization({ targetNamespace: 'default', force: true }),
  ];
  const clusterState = savedObjectsState(live, { bundle });
  return apps.map((app) => async () => inFormats(await plan({ manifests, clusterState, sync: syncOf(app), filter })));
}

/** `helm status` and `helm plan`, for a release whose record holds the old manifests, also as hooks and as values. */
export function helmCalls(before: readonly Manifest[], after: readonly Manifest[], live: any[], filter: any): Call[] {
  const manifest = manifestText(objectsOf(before));
  const hooks = [{ manifest: manifestText(objectsOf(before).map(asHook)) }];
  const content = { namespace: 'default', manifest, hooks, config: { old: objectsOf(before) } };
  const clusterState = savedObjectsState([...live, recordOf(revision('web', 1, 'deployed', content))], { bundle });
  const input = { clusterState, unpack: unpackRecord, name: 'web', filter };
  const rendering = (objects: any[]) => async () => parseRendering(manifestText(objects), 'rendered.yaml');
  const render = rendering(objectsOf(after));
  const plans = [
    { render },
    { render: rendering(objectsOf(after).map(asHook)) },
    { render, flags: { serverSide: 'true' } as const, rollbackOnFailure: true },
    { rollback: 1 },
  ];
  return [
    () => helmStatus({ ...input, check: true }).then((status) => withData(status, renderHelmStatusText(status))),
    ...plans.map((how) => async () => inFormats(await helmPlan({ ...input, ...how }))),
  ];
}

/** The commands that read or repair ownership. `next` is what the applier will send, and `stored` collects the undo records. */
export function ownershipCalls(objects: any[], next: readonly Manifest[], stored: unknown[] = []): Call[] {
  const input = { objects, clusterState: savedObjectsState(objects, { bundle }) };
  const fields = ['.*', '/*/*', '/metadata/*/*'].map(parsePattern);
  const manager = objects[0]?.metadata?.managedFields?.[0].manager;
  const requests = [
    { command: 'takeover', to: 'ci', from: [], fields: [] },
    { command: 'disown', manager, fields: fields.slice(1, 2) },
    { command: 'migrate', to: 'ci' },
  ] as const;
  return [
    ...(['line', 'manager', 'category'] as const).map(
      (by) => async () => inFormats(await blame(input), { by, now: 0 }),
    ),
    ...fields.map(
      (field) => () => why({ ...input, field }).then((report) => withData(report, renderWhyText(report, 0))),
    ),
    async () => (await extract({ ...input, manager })).map(({ caveats }) => caveats),
    async () => inFormats(await audit(input)),
    ...requests.map((request) => async () => {
      const repair = await carriedOut(await proposeRepair({ ...input, request, manifests: objectsOf(next) }), objects);
      const record = { command: request.command, time: '', server: '', objects: repair.recorded };
      const undo = await proposeUndo(record, { clusterState: savedObjectsState(repair.stored, { bundle }) });
      stored.push(repair.recorded);
      return [repair.said, (await carriedOut(undo, repair.stored)).said];
    }),
  ];
}

export const snapshotOf = (objects: any[]) => [...formatSnapshot(redactSnapshot({ objects } as any, {}))].join('');

/** Commits a repair to a store that holds these objects. */
async function carriedOut({ report, commit }: Proposal, objects: any[]) {
  const stored: any[] = [];
  let recorded: any = [];
  const done = await commit({
    reviewed: false,
    store: {
      read: async () => ({ status: 'found', object: stored.at(-1) ?? objects[0], caveats: [] }),
      async replace(object, entries, dryRun) {
        const changed = withEntries(object, entries);
        if (!dryRun) stored.push(changed);
        return { status: 'stored', object: changed };
      },
    },
    record(saved) {
      recorded = saved;
      return 'record.json';
    },
  });
  const said = [withData(report, renderRepairText(report)), withData(done, renderOutcomeText(done, report))];
  return { said, stored, recorded };
}
