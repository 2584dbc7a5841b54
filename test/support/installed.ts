// What every way to install must be able to run.
import { cpSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { ROOT, type run } from './cli.ts';
import { filesIn } from './files.ts';

const MIMIR = JSON.stringify({
  apiVersion: 'apps/v1',
  kind: 'Deployment',
  metadata: { name: 'mimir' },
  spec: {
    template: { spec: { containers: [{ name: 'mimir', image: 'grafana/mimir:2.0.0', args: ['-target=querier'] }] } },
  },
});
const DESCRIPTOR = JSON.stringify({
  kind: 'block',
  name: '',
  blockEntries: [{ kind: 'field', name: 'target', fieldType: 'string', fieldDefaultValue: 'all', fieldFlag: 'target' }],
});

/** Writes the inputs of `testPrograms`. */
export function writeInputs(cwd: string) {
  cpSync(join(ROOT, 'examples'), cwd, { recursive: true });
  cpSync(join(ROOT, 'test/agreement/cases/fixtures/hand-added-env-survives/live.yaml'), join(cwd, 'deployment.yaml'));
  writeFileSync(join(cwd, 'mimir.yaml'), MIMIR);
  writeFileSync(join(cwd, 'descriptor.json'), DESCRIPTOR);
}

/** Adds a test for each program. `call` runs a command line in `cwd`. */
export function testPrograms(cwd: string, call: (line: string) => ReturnType<typeof run>) {
  test.each([
    ['fieldwise plan -f plan/app.yaml --live plan/live.yaml', 3, '1 in conflict'],
    ['fieldwise diff diff/before.yaml diff/after.yaml --kube-version 1.30', 1, '2 changed'],
    ['kubectl-fieldwise plan --help', 0, 'Usage: kubectl fieldwise plan'],
    ['k8s-mf categories -f deployment.yaml', 0, 'APPLIER'],
  ])('%s', async (line, code, text) => {
    expect(await call(line)).toMatchObject({ code, stdout: expect.stringContaining(text) });
  });

  test.each([
    ['yaml-patch -input-dir diff -output-dir patched', 'image: shop/web:1.4'],
    ['k8s-defaults -input-dir diff/before.yaml -output-dir filled', 'dnsPolicy: ClusterFirst'],
    ['config-generate -descriptor descriptor.json -input-dir mimir.yaml -output-dir configs', 'target: querier'],
    ['config-defaults -descriptor descriptor.json -input-dir configs -output-dir marked', 'target: querier'],
  ])('%s', async (line, text) => {
    expect(await call(line)).toMatchObject({ code: 0 });
    expect(Object.values(filesIn(join(cwd, line.split(' ').at(-1)!))).join('')).toContain(text);
  });
}
