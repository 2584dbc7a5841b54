// `helm plan` with the flags of a real `helm upgrade`.
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { createProgram } from '../../../src/cli/program.ts';
import { condaBin } from '../../support/binaries.ts';
import { fieldwise, folder, run } from '../../support/cli.ts';

const POD_SECURITY = { 'pod-security.kubernetes.io/enforce': 'restricted' };
const cwd = folder({
  'live.yaml': JSON.stringify({
    apiVersion: 'v1',
    kind: 'Namespace',
    metadata: { name: 'shop', labels: POD_SECURITY },
  }),
  'chart/Chart.yaml': 'apiVersion: v2\nname: web\nversion: 1.0.0\n',
  'chart/values.schema.json': '{"required": ["size"]}',
  'chart/templates/web.yaml': `apiVersion: apps/v1
kind: Deployment
metadata: {name: web{{ if .Values.broken }}{{ .Values.broken.no.such }}{{ end }}}
spec:
  selector: {matchLabels: {app: web}}
  template:
    metadata: {labels: {app: web}}
    spec: {containers: [{name: web, image: web}]}
`,
});

describe.each(['3.19.0', '4.2.0'])('Helm %s', async (version) => {
  const helm = join(await condaBin(`kubernetes-helm=${version}`), 'helm');
  const plan = (line) =>
    fieldwise(['helm', 'plan', ...line.split(' '), '-n', 'shop', '--live', 'live.yaml', '--helm', helm], { cwd });

  test('every flag in its help is known', async () => {
    const { stdout } = await run(helm, ['upgrade', '--help']);
    const flags = [...stdout.matchAll(/^ {2}(?:-\w,| {3}) (--[a-z-]+)/gm)].map(([, flag]) => `${flag}=1`);
    expect(flags.length).toBeGreaterThan(55);
    const unknown = flags.filter((flag) => {
      const command = createProgram()
        .commands.find((one) => one.name() === 'helm')!
        .commands.find((one) => one.name() === 'plan')!;
      try {
        return command
          .exitOverride()
          .configureOutput({ writeErr() {} })
          .parseOptions([flag.replace('--dry-run=1', '--dry-run=server').replace('--wait=1', '--wait=legacy')]).unknown
          .length;
      } catch (error: any) {
        return error.code !== 'commander.invalidArgument';
      }
    });
    expect(unknown).toEqual(['--help=1']);
  });

  test('--wait fails a release whose pods are refused, and a flag that is not followed is a caveat', async () => {
    const line = '--install --wait web ./chart --timeout 5m --skip-schema-validation=true --cleanup-on-fail -o json';
    const [waits, hurries] = await Promise.all([plan(line), plan(line.replace('--wait', '--wait=false'))]);
    const outcomeOf = ({ stdout }) => {
      const { outcome, caveats } = JSON.parse(stdout);
      return [outcome.status, caveats.some(({ code }) => code === 'FLAG_NOT_FOLLOWED')];
    };
    expect([waits, hurries].map(outcomeOf)).toEqual([
      ['failed', true],
      ['deployed', false],
    ]);
  });

  test("a template's error has its file and line, and none of its values", async () => {
    const { code, stderr } = await plan('web ./chart --set size=1,broken=made-up-value');
    expect([code, stderr]).toEqual([2, expect.stringContaining('a template fails (web/templates/web.yaml:3)')]);
    expect(stderr).not.toContain('made-up-value');
  });
});
