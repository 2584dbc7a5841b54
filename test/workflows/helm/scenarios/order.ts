// What depends on the order of hooks, templates and CRDs within one run.
import { expect } from 'vitest';
import { configMap, hook, widget, widgetCrd } from '../../../support/helm/objects.ts';
import { type Scenarios, failed, fast, refused } from './common.ts';

const asHook = (object, event) => ({
  ...object,
  metadata: { ...object.metadata, annotations: { 'helm.sh/hook': event } },
});
const WRITERS = { 'Helm 3': { helm: 3 }, 'Helm 4': {}, 'Helm 4, client-side': { serverSide: 'false' } } as const;
const forEachWriter = (scenarios): Scenarios =>
  Object.fromEntries(
    Object.entries(WRITERS).flatMap(([writer, flags]) =>
      Object.entries<any>(scenarios).map(([name, play]) => [
        `${name} (${writer})`,
        (release, check) => play(release, (step, expected) => check({ ...flags, ...step }, expected)),
      ]),
    ),
  );
const template = configMap({ from: 'template' }, 'hook');
const last = configMap({}, 'last');

export const REPEATS: Scenarios = {
  ...forEachWriter({
    async 'an upgrade adds one object twice'(_, check) {
      await check({ objects: fast });
      await check({ objects: [...fast, configMap({ copy: '1' }, 'hook'), template, last] });
    },
    'an install has a template that its hook creates first': (_, check) =>
      check({ objects: [hook('pre-install'), template, last] }),
    async 'an upgrade has a template that its hook creates first'(_, check) {
      await check({ objects: fast });
      await check({ objects: [hook('pre-upgrade'), template, last] });
    },
    async "a hook replaces the release's object before it is written"(_, check) {
      await check({ objects: [template] });
      await check({ objects: [hook('pre-upgrade'), template] }, { summary: { update: 1 } });
    },
  }),
  async "a hook deletes the release's object after it is written"(release, check) {
    await release.must({ objects: [template] });
    await check(
      { objects: [hook('post-upgrade', {}, 'before-hook-creation,hook-succeeded'), template] },
      { objects: [{ action: 'unchanged' }, { action: 'create', warnings: [{ code: 'HOOK_REPLACES_OBJECT' }] }] },
    );
    expect(await release.get(template)).toMatchObject({ reason: 'NotFound' });
  },
  async 'a claim that is a hook is lost at each upgrade'(release, check) {
    const spec = { accessModes: ['ReadWriteOnce'], resources: { requests: { storage: '1Gi' } } };
    const claim = { apiVersion: 'v1', kind: 'PersistentVolumeClaim', metadata: { name: 'data' }, spec };
    const objects = [asHook(claim, 'pre-install,pre-upgrade'), ...fast];
    await check({ objects }, { objects: [{ kind: 'ConfigMap' }] });
    const { uid } = (await release.get(claim)).metadata;
    await check({ objects }, { summary: { recreated: 1 }, objects: [{}, { warnings: [{ code: 'RECREATED' }] }] });
    expect((await release.get(claim)).metadata.uid).not.toBe(uid);
  },
};

const groupOf = ({ namespace }) => `${namespace}.example.com`;
function withV2(crd) {
  const [first] = crd.spec.versions;
  return { ...crd, spec: { ...crd.spec, versions: [first, { ...first, name: 'v2', storage: false }] } };
}

export const LATE_CRDS: Scenarios = {
  async 'a CRD that is a hook comes too late for a template'(release, check) {
    const [crd, resource] = [widgetCrd(groupOf(release)), widget({}, groupOf(release))];
    await check({ objects: [asHook(crd, 'pre-install'), resource] }, refused);
    await check({ helm: 3, objects: [asHook(crd, 'post-install'), resource] }, refused);
  },
  'a CRD that is a template comes too late for a hook before it': (release, check) =>
    check({ objects: [widgetCrd(groupOf(release)), asHook(widget({}, groupOf(release)), 'pre-install')] }, failed),
  async 'Helm reads the old manifest before the chart stops serving its version'(release, check) {
    const [crd, resource] = [withV2(widgetCrd(groupOf(release))), widget({}, groupOf(release))];
    await release.must({ objects: [crd] });
    await release.must({ objects: [crd, resource] });
    const versions = crd.spec.versions.map((one) => ({ ...one, served: one.name === 'v2' }));
    const objects = [
      { ...crd, spec: { ...crd.spec, versions } },
      { ...resource, apiVersion: `${groupOf(release)}/v2`, spec: { size: 2 } },
    ];
    await check({ objects }, { outcome: { status: 'deployed' } });
  },
  async 'a new version of a CRD comes too late for a template, and for a hook before it'(release, check) {
    const crd = widgetCrd(groupOf(release));
    const resource = { ...widget({}, groupOf(release)), apiVersion: `${groupOf(release)}/v2` };
    await release.must({ objects: [crd] });
    await check({ objects: [withV2(crd), resource] }, refused);
    await check({ objects: [withV2(crd), asHook(resource, 'pre-upgrade')] }, failed);
    // Whether Helm finds the kind then depends on timing.
    const plan: any = await release.plan({ objects: [withV2(crd), asHook(resource, 'post-upgrade')] });
    expect(plan.objects.at(-1).warnings).toMatchObject([{ code: 'CRD_JUST_WRITTEN' }]);
  },
};
