import fc from 'fast-check';
import { expect, test } from 'vitest';
import { generateConfigs } from '../../../src/workflows/config/generate.ts';
import { LATER, deployment, manifests, offline, store } from '../../workflows/config/support.ts';
import { YAML_WORDS, damaged, garbled, resultOrRefusal, runs } from './support.ts';

const FILE =
  'server:\n  port: 80\n  peers: [a]\nlimits: {retention: 1d}\nblocks_storage:\n  secret_access_key: ${KEY}\n';
const ARGS =
  '-config.file=/etc/mimir/mimir.yaml -config.expand-env -server.timeout 1m -blocks.secret-access-key=$(KEY)';
const WORDS = [...YAML_WORDS, '$', '${', '$(', '${KEY}', '$(KEY)', '=', ' -', ' -limits.trackers=', ' -server.url='];

const objectsOf = (file: string, args: string) => [
  store('Secret', 'config', { stringData: { 'mimir.yaml': file, key: 'hunter2' } }),
  deployment(
    { args: args.split(' '), env: [{ name: 'KEY', valueFrom: { secretKeyRef: { name: 'config', key: 'key' } } }] },
    { volume: { secret: { secretName: 'config' } } as any },
  ),
];

test('a damaged workload, file, command line or descriptor gets a configuration or a refusal that quotes no secret', async () => {
  const whole = objectsOf(FILE, ARGS);
  const inputs = fc.oneof(
    fc.tuple(damaged(whole), fc.constant(LATER)),
    fc.tuple(
      garbled(FILE, WORDS).map((file) => objectsOf(file, ARGS)),
      fc.constant(LATER),
    ),
    fc.tuple(
      garbled(ARGS, WORDS).map((args) => objectsOf(FILE, args)),
      fc.constant(LATER),
    ),
    fc.tuple(fc.constant(whole), damaged(LATER)),
  );
  const property = fc.asyncProperty(inputs, async ([objects, descriptor]) => {
    const maps = objects.filter((one) => one?.constructor === Object);
    const answer = await resultOrRefusal(() => generateConfigs(manifests(...maps), offline(descriptor) as any));
    const said = typeof answer === 'string' ? answer : answer.configs.map(({ caveats }) => caveats);
    expect(JSON.stringify(said)).not.toContain('hunter2');
  });
  await fc.assert(property, runs(400));
});
