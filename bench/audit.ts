import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { text } from 'node:stream/consumers';
import { fileURLToPath } from 'node:url';
import { type Cluster, startControlPlane } from '../test/support/control-plane.ts';

const CLI = fileURLToPath(new URL('../dist/cli.js', import.meta.url));
const REPORT_MEMORY = `data:text/javascript,process.on('exit',()=>console.error('peak',process.resourceUsage().maxRSS))`;
const NAMESPACES = 20;
const RUNS = 3;

/** Times the built `audit -A` against `kubectl get -A -o json` of the same objects, on a control plane of its own. */
export async function benchAudit(objects = 10_000): Promise<void> {
  const plane = await startControlPlane();
  try {
    await populate(plane, objects);
    const [audits, gets]: [Run[], Run[]] = [[], []];
    for (let run = 0; run < RUNS; run++) {
      audits.push(
        await timed(plane, process.execPath, ['--import', REPORT_MEMORY, CLI, 'audit', '-A', '-o', 'json'], 1),
      );
      gets.push(await timed(plane, plane.binaries.kubectl, ['get', 'deploy,svc,cm', '-A', '-o', 'json'], 0));
    }
    const report = JSON.parse(audits[0]?.stdout ?? '') as { summary: { objects: number }; findings: unknown[] };
    const median = (runs: Run[]): number => runs.map(({ seconds }) => seconds).sort((a, b) => a - b)[RUNS >> 1] ?? NaN;
    const peak = Math.max(...audits.map(({ stderr }) => Number(/peak (\d+)/.exec(stderr)?.[1]) / 1024));
    console.log(`\naudit of ${report.summary.objects} objects, with ${report.findings.length} findings`);
    console.log(
      `  ${'fieldwise audit -A'.padEnd(34)}${median(audits).toFixed(3).padStart(8)} s   ${peak.toFixed(0)} MB at most`,
    );
    console.log(`  ${'kubectl get -A -o json'.padEnd(34)}${median(gets).toFixed(3).padStart(8)} s`);
  } finally {
    await plane.stop();
  }
}

interface Run {
  readonly seconds: number;
  readonly stdout: string;
  readonly stderr: string;
}

async function timed({ env }: Cluster, program: string, args: string[], expectedCode: number): Promise<Run> {
  const start = performance.now();
  const child = spawn(program, args, { env: { ...process.env, ...env } });
  const [[code], stdout, stderr] = await Promise.all([once(child, 'close'), text(child.stdout), text(child.stderr)]);
  if (code !== expectedCode) throw new Error(`${program} exited with ${code}: ${stderr}`);
  return { seconds: (performance.now() - start) / 1000, stdout, stderr };
}

/** Deployments, Services and ConfigMaps in equal shares. One in ten is then edited by hand. */
async function populate({ request }: Cluster, objects: number): Promise<void> {
  const send = async (...args: Parameters<Cluster['request']>): Promise<void> => {
    const { ok, body } = await request(...args);
    if (!ok) throw new Error(`cannot populate the cluster: ${body.message}`);
  };
  for (let number = 0; number < NAMESPACES; number++)
    await send('POST', '/api/v1/namespaces', { metadata: { name: `team-${number}` } });
  let next = 0;
  const work = async (): Promise<void> => {
    for (let number = next++; number < objects; number = next++) {
      const object = sample(number);
      const root = object.kind === 'Deployment' ? '/apis/apps/v1' : '/api/v1';
      const path = `${root}/namespaces/team-${number % NAMESPACES}/${object.kind.toLowerCase()}s/app-${number}`;
      await send('PATCH', `${path}?fieldManager=ci`, object);
      const edit = { metadata: { labels: { debug: 'true' } } };
      if (number % 10 === 0)
        await send('PATCH', `${path}?fieldManager=kubectl-edit`, edit, 'application/merge-patch+json');
    }
  };
  await Promise.all(Array.from({ length: 8 }, work));
}

function sample(number: number): { readonly kind: string; readonly [key: string]: unknown } {
  const labels = { app: `app-${number}`, team: 'shop' };
  const metadata = { name: labels.app, labels };
  const settings = Array.from({ length: 6 }, (_, index) => ({ name: `SETTING_${index}`, value: 'value' }));
  if (number % 3 === 0) {
    const data = Object.fromEntries(settings.map(({ name, value }) => [name, value]));
    return { apiVersion: 'v1', kind: 'ConfigMap', metadata, data };
  }
  if (number % 3 === 1) {
    const spec = { clusterIP: 'None', selector: labels, ports: [{ port: 80 }] };
    return { apiVersion: 'v1', kind: 'Service', metadata, spec };
  }
  const container = { name: 'main', image: 'example/app:1', env: settings, resources: { requests: { cpu: '100m' } } };
  const template = { metadata: { labels }, spec: { containers: [container] } };
  return { apiVersion: 'apps/v1', kind: 'Deployment', metadata, spec: { selector: { matchLabels: labels }, template } };
}
