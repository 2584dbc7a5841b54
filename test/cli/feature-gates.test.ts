import { expect, test } from 'vitest';
import { createApiServer, plan } from '../../src/library/index.ts';
import { fieldwise, folder } from '../support/cli.ts';

const service = { apiVersion: 'v1', kind: 'Service', metadata: { name: '3scale' }, spec: { ports: [{ port: 80 }] } };
const cwd = folder({ 'a.json': JSON.stringify(service) });

test.each([
  [['plan', '-f', 'a.json', '--live', '/dev/null'], 1],
  [['defaults', '-f', 'a.json'], 0],
])('%j takes --feature-gates', async (args, accepted) => {
  const gates = [
    '--feature-gates',
    'ImageVolume=true,RelaxedServiceNameValidation=true',
    '--feature-gates',
    'EnvFiles=false',
  ];
  const [off, on] = await Promise.all([fieldwise(args, { cwd }), fieldwise([...args, ...gates], { cwd })]);
  expect([off.code, on.code]).toEqual([3, accepted]);
  expect(off.stdout + off.stderr).toContain('--feature-gates RelaxedServiceNameValidation=true');
});

test.each([
  ['ImageVolumes=true', 'Did you mean ImageVolume?'],
  ['ImageVolume', 'NAME=true'],
])('--feature-gates %s is an error', async (gates, hint) => {
  const { code, stderr } = await fieldwise(['diff', 'a.json', 'a.json', '--feature-gates', gates], { cwd });
  expect([code, stderr]).toEqual([2, expect.stringContaining(hint)]);
});

test('the library takes featureGates', async () => {
  const featureGates = { RelaxedServiceNameValidation: true };
  expect((await plan([service], { live: [], featureGates })).objects).toMatchObject([{ action: 'create' }]);
  await expect(createApiServer({ kubeVersion: '1.33', featureGates })).rejects.toMatchObject({
    code: 'UNKNOWN_FEATURE_GATE',
  });
});
