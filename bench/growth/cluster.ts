// How the commands that talk to a cluster grow with their input. The times include the server's.
import { execFileSync } from 'node:child_process';
import { mkdirSync, mkdtempSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { omit } from '../../src/model/object/value.ts';
import { isCrd } from '../../src/model/schema/crd.ts';
import { parseManifests } from '../../src/model/yaml/manifests.ts';
import { formatYaml } from '../../src/model/yaml/write.ts';
import { type Cluster, type ControlPlane, startControlPlane } from '../../test/support/control-plane.ts';
import { helmBin } from '../../test/support/helm/programs.ts';
import { realRelease, storeFleet } from '../helm-status.ts';
import { built } from '../measure.ts';
import { type Cases, compareSizes } from './compare.ts';
import type { Growing } from './inputs.ts';
import { withCrds, writeRepository, writeSaved } from './repositories.ts';

type Benchmark = (scratch: string, only: string) => Promise<void>;
type CasesOn = (cluster: Cluster, dir: string, size: number) => Promise<Cases>;

const WORKLOAD_TYPES = 'deploy,sts,ds,svc,cm,secret,sa,role,rolebinding,netpol';

/** Each size has a control plane of its own. */
function growth(what: string, size: number, casesOn: CasesOn): Benchmark {
  return async (scratch, only) => {
    const clusters: ControlPlane[] = [];
    try {
      const cases: Cases[] = [];
      for (const one of [size, size * 10]) {
        const [cluster, dir] = [await startControlPlane(), mkdtempSync(join(scratch, 'cluster-'))];
        clusters.push(cluster);
        cases.push(await casesOn(cluster, dir, one));
      }
      compareSizes(`in a cluster, from ${size} to ${size * 10} ${what}`, cases, scratch, only);
    } finally {
      for (const cluster of clusters) await cluster.stop();
    }
  };
}

/** The input is installed by Helm 3, as the release `app`. The repairs come last, since they write. */
export function benchInCluster({ what, size: smaller, write }: Growing): Benchmark {
  return growth(what, smaller, async (cluster, dir, size) => {
    const { left, right, field, object, managedFields } = write(dir, size);
    const env = { ...cluster.env, XDG_STATE_HOME: join(dir, 'state') };
    const run = (program: string, args: readonly string[]): void =>
      void execFileSync(program, args, { env: { ...process.env, ...env }, stdio: ['ignore', 'ignore', 'pipe'] });
    run(await helmBin(3), ['install', 'app', writeChart(left, join(dir, 'old'))]);
    if (object && managedFields) {
      const patch = join(dir, 'patch.json');
      writeFileSync(patch, JSON.stringify({ metadata: { managedFields } }));
      run(cluster.binaries.kubectl, ['patch', ...object, '--type=merge', '--patch-file', patch]);
    }
    const next = join(writeChart(right, join(dir, 'new')), 'objects.yaml');
    const chosen = object ?? [WORKLOAD_TYPES, '--all'];
    const ours = (...args: readonly string[]): Cases[string] => ({ words: built('cli', ...args), env });
    const repair = (...args: readonly string[]): Cases[string] => ({ ...ours(...args, '--yes'), exits: [0] });
    const takeover = (to: string): Cases[string] => repair('takeover', ...chosen, '--to', to);
    const afterTakeover = (to: string) => (): void => run(process.execPath, takeover(to).words.slice(1));
    const k8sMf = (...args: readonly string[]): Cases[string] => ({ words: built('k8s-mf', ...args), env });
    const dryRun = ['apply', '--server-side', '--force-conflicts', '--dry-run=server', '-f', next];
    return {
      'kubectl, for comparison': { words: [cluster.binaries.kubectl, ...dryRun], exits: [0], env },
      snapshot: ours('snapshot', '-n', 'default'),
      'snapshot -f': ours('snapshot', '-f', next),
      plan: ours('plan', '-f', next),
      'plan --engine local': ours('plan', '-f', next, '--engine', 'local'),
      audit: ours('audit', '-n', 'default'),
      'helm status --check': ours('helm', 'status', '--check'),
      'helm plan, upgrade': ours('helm', 'plan', 'app', '--manifest', next),
      'helm plan, switch': ours('helm', 'plan', 'app', '--server-side', 'true'),
      migrate: repair('migrate', ...chosen, '--to', 'helm'),
      ...(object && {
        'k8s-mf conflicts': k8sMf('conflicts', '-f', next, '--manager', 'ci'),
        'k8s-mf dry-run-apply': k8sMf('dry-run-apply', '-f', next, '--manager', 'ci', '--force'),
        'k8s-mf takeover': k8sMf('takeover', ...object, '--manager', 'ci', '--dry-run'),
      }),
      takeover: takeover('ci'),
      undo: { ...repair('undo'), before: afterTakeover('other') },
      disown: { ...repair('disown', ...chosen, '--manager', 'ci', '--field', field), before: afterTakeover('ci') },
    };
  });
}

/** A chart that renders the manifests of a file as they are, and has all but the CRDs in objects.yaml. */
function writeChart(file: string, chart: string): string {
  const objects = parseManifests(readFileSync(file, 'utf8'), file).map(({ object }) => object);
  const textOf = (some: typeof objects): string => some.map((one) => formatYaml(one)).join('---\n');
  for (const folder of ['templates', 'crds']) mkdirSync(join(chart, folder), { recursive: true });
  writeFileSync(join(chart, 'Chart.yaml'), 'apiVersion: v2\nname: app\nversion: 1.0.0\n');
  writeFileSync(join(chart, 'templates/all.yaml'), '{{ .Files.Get "objects.yaml" }}');
  writeFileSync(join(chart, 'objects.yaml'), textOf(objects.filter((one) => !isCrd(one))));
  for (const crd of objects.filter(isCrd)) writeFileSync(join(chart, 'crds/crd.json'), JSON.stringify(crd));
  return chart;
}

/** The cluster lacks the Applications, so each app searches it for the objects to prune. */
export const benchAppsInCluster = growth('apps with a CRD each', 40, async (cluster, dir, size) => {
  const [top, snapshot] = [join(dir, 'repository'), join(dir, 'snapshot.json')];
  writeRepository(top, size, withCrds);
  const base = writeSaved(
    top,
    size,
    (name, ...rest) => omit(withCrds(name, ...rest), `cluster/${name}.yaml`) as Record<string, string>,
  );
  // The first apply cannot create the resources of its own CRDs.
  const apply = ['apply', '--server-side', '--field-manager=argocd-controller', '-f', base];
  await cluster.kubectl(apply);
  const { code, stderr } = await cluster.kubectl(apply);
  if (code !== 0) throw new Error(`cannot apply the base: ${stderr.slice(0, 500)}`);
  const ours = (...args: readonly string[]): Cases[string] => ({ words: built('cli', ...args), env: cluster.env });
  const review = ['review', top, '--base', 'HEAD', '--offline'];
  const drift = ['drift', top, '--offline'];
  return {
    snapshot: ours('snapshot', '-A', '--output-file', snapshot),
    review: ours(...review, '--kubeconfig', cluster.kubeconfig),
    drift: ours(...drift),
    'review --live': ours(...review, '--live', snapshot),
    'drift --live': ours(...drift, '--live', snapshot),
  };
});

export const benchReleases = growth('Helm releases', 50, async (cluster, dir, size) => {
  await storeFleet(cluster, await realRelease(cluster, await helmBin(3), join(dir, 'app')), size);
  const ours = (...args: readonly string[]): Cases[string] => ({ words: built('cli', ...args), env: cluster.env });
  return {
    'helm status': ours('helm', 'status', '-A'),
    'helm status --check': ours('helm', 'status', '-A', '--check'),
    snapshot: ours('snapshot', '-A'),
  };
});
