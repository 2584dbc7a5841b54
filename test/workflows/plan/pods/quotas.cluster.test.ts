// Quotas that the apply itself fills, frees or raises, against a server with its real controllers.
import { beforeAll, describe, test } from 'vitest';
import { connect } from '../../../../src/io/cluster/client.ts';
import { connectedState } from '../../../../src/io/cluster/state.ts';
import { plan as planOf } from '../../../../src/workflows/plan/plan.ts';
import { folder } from '../../../support/cli.ts';
import { controllersRun, fullCluster } from '../../../support/cluster.ts';
import { apply, asText, deployment, eventually, livePlan, onCluster } from '../../../support/live-plan.ts';
import { kustomization, syncOf } from '../../../support/gitops/plan.ts';
import { manifestsOf } from '../../../support/offline-plan.ts';
import { account, claim, next, object, pod, quota, scene, web } from '../../../support/scenes.ts';

const cluster = fullCluster();
beforeAll(() => controllersRun(cluster));

describe.concurrent('what the apply itself changes', () => {
  const podsOf = async (namespace, manifests, options = {}) =>
    (await livePlan(cluster, manifests, { namespace, ...options })).objects.find(({ name }) => name === 'web').pods
      ?.outcome;
  /** Applies a Deployment, and waits until it has this many pods and its quota has counted them. */
  async function run({ namespace, list }, manifest, pods) {
    await apply(cluster, namespace, [manifest]);
    await eventually(async () => {
      const { body } = await cluster.request(
        'GET',
        `/apis/apps/v1/namespaces/${namespace}/deployments/${manifest.metadata.name}`,
      );
      const [{ status }] = await list('resourcequotas');
      return (
        body.status.observedGeneration === body.metadata.generation &&
        (body.status.replicas ?? 0) === pods &&
        status.used.pods === String(pods)
      );
    });
  }
  const flux = (namespace, spec = {}) => ({ sync: syncOf(kustomization({ targetNamespace: namespace, ...spec })) });
  const planFlux = async (namespace, manifests, engine, more = {}) => {
    const clusterState = connectedState(await connect({ kubeconfig: cluster.kubeconfig }), { engine });
    return planOf({ manifests: manifestsOf(manifests), clusterState, ...flux(namespace), ...more });
  };
  const newPods = async ({ list }) =>
    (await list('pods')).filter((one) => one.spec.containers[0].image === 'web:2').length;

  test('a rollback of a rollout that a quota stalled needs no pod', async ({ expect }) => {
    const place = await scene([quota({ pods: '1' })]);
    await run(place, web(), 1);
    await run(place, web(next), 1);
    expect(await podsOf(place.namespace, [web()])).toBeUndefined();
    const [args, snapshot] = [['-f', '-', '-n', place.namespace], `${folder()}/snapshot.jsonl`];
    await onCluster(cluster, ['snapshot', ...args, '--output-file', snapshot], [web()]);
    expect(
      (await onCluster(cluster, ['plan', ...args, '--field-manager', 'ci', '--live', snapshot], [web()])).code,
    ).toBe(1);
    expect(await podsOf(place.namespace, [web({ image: 'web:3' })])).toBe('refused');
  });

  test('the surge pod of a stalled rollout makes room for the next one', async ({ expect }) => {
    const place = await scene([quota({ pods: '2' })]);
    await run(place, web(), 1);
    await run(place, web({ image: 'web:broken' }), 2);
    expect(await podsOf(place.namespace, [web(next)])).toBe('admitted');
    await apply(cluster, place.namespace, [web(next)]);
    await eventually(async () => (await newPods(place)) === 1);
  });

  test('pods that were refused free no quota', async ({ expect }) => {
    const place = await scene([quota({ pods: '2' })]);
    await run(place, web({}, { replicas: 3, template: web({}, {}, { serviceAccountName: 'none' }).spec.template }), 0);
    expect(await podsOf(place.namespace, [web(next, { replicas: 3 }, { serviceAccountName: 'default' })])).toBe(
      'limited',
    );
  });

  test('a pruned workload frees its quota', async ({ expect }) => {
    const place = await scene([quota({ pods: '1' })]);
    const K = 'kustomize.toolkit.fluxcd.io/';
    const former = deployment('former', {}, {}, { [`${K}name`]: 'shop', [`${K}namespace`]: 'default' });
    await run(place, former, 1);
    for (const [prune, outcome] of [
      [true, 'admitted'],
      [false, 'refused'],
    ]) {
      const more = { ...flux(place.namespace, { prune }), previous: manifestsOf([former]) };
      expect((await planFlux(place.namespace, [web(next)], 'local', more)).objects[0].pods?.outcome).toBe(outcome);
    }
  });

  test('a quota that is added or raised counts for the objects after it', async ({ expect }) => {
    const [bare, full] = await Promise.all([scene([]), scene([quota({ persistentvolumeclaims: '0' })])]);
    for (const engine of ['local', 'auto'] as const) {
      const claimUnder = async ({ namespace }, most) =>
        (await livePlan(cluster, [quota({ persistentvolumeclaims: most }), claim('1Gi')], { namespace, engine }))
          .objects[1];
      expect(await claimUnder(bare, '0')).toMatchObject({ action: 'invalid' });
      expect(await claimUnder(full, '1')).toMatchObject({
        action: 'create',
        warnings: [{ code: 'QUOTA_JUST_RAISED' }],
      });
    }
  });

  test("Flux's dry runs do not see the earlier objects of their stage", async ({ expect }) => {
    const { namespace } = await scene([quota({ persistentvolumeclaims: '0', secrets: '1' })]);
    const stages = [
      [account(), pod({}, { serviceAccountName: 'app' })],
      [quota({ persistentvolumeclaims: '1' }), claim('1Gi')],
    ];
    for (const manifests of stages) {
      const real = await cluster.kubectl(
        ['apply', '--server-side', '--force-conflicts', '--dry-run=server', '-n', namespace, '-f', '-'],
        asText(manifests),
      );
      expect(real.stderr).toContain('forbidden');
      for (const engine of ['local', 'auto'] as const) {
        const [, second] = (await planFlux(namespace, manifests, engine)).objects;
        expect(second.action).toBe('invalid');
        expect(second.errors[0].message).toContain('Flux dry-runs it before');
      }
    }
    const { caveats } = await planFlux(namespace, [object('v1', 'Secret', 'a'), object('v1', 'Secret', 'b')], 'local');
    expect(caveats.find(({ code }) => code === 'SYNC_STOPS')?.message).toContain('nothing that comes after it');
  });
});
