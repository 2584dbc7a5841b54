import { gzipSync } from 'node:zlib';
import { expect, test } from 'vitest';
import { unpackRecord } from '../../../src/io/cluster/helm-records.ts';
import { FieldwiseError } from '../../../src/model/errors/errors.ts';
import { renderHelmPlanText } from '../../../src/report/kinds/helm-plan.ts';
import { renderHelmStatusText } from '../../../src/report/kinds/helm-status.ts';
import { helmPlan } from '../../../src/workflows/helm/plan.ts';
import { helmStatus } from '../../../src/workflows/helm/status.ts';
import { type Random, random } from '../../agreement/fuzz/random.ts';
import { runs } from '../../project/hostile/support.ts';
import { configMap, deployment, hook, secret, widgetCrd } from '../../support/helm/objects.ts';
import { recordOf } from '../../support/helm/records.ts';
import { manifestText, stateOf } from '../../support/helm/step.ts';
import { installed, revision } from './fleet.ts';

const ODD = [undefined, null, 0, 1e99, true, '', 'x', 'List', '__proto__', '\u001B[2J', 'a: [', [], [null], [{}], {}];
const keys = secret({ password: 'hunter2' });
const OBJECTS = [configMap(), keys, deployment(), widgetCrd()];

const pathsOf = (value: any): string[][] =>
  Object.keys(typeof value === 'object' && value ? value : {}).flatMap((key) => [
    [key],
    ...pathsOf(value[key]).map((rest) => [key, ...rest]),
  ]);

function withOddValue(original: any, rng: Random) {
  const copy = structuredClone(original);
  const path = rng.pick(pathsOf(copy));
  path.slice(0, -1).reduce((parent, key) => parent[key], copy)[path.at(-1)!] = rng.pick(ODD);
  return JSON.parse(JSON.stringify(copy));
}

/** A record with a fault in one layer: an object, the manifest's text, Helm's JSON, the bytes, or the Secret. */
function mutatedRecord(rng: Random) {
  const layer = rng.pick(['object', 'object', 'hook', 'text', 'release', 'bytes', 'secret']);
  const odd = (at: string, value: any) => (at === layer ? withOddValue(value, rng) : value);
  const text = manifestText(odd('object', OBJECTS));
  const cut = rng.below(text.length);
  const release = revision('web', 2, 'deployed', {
    manifest:
      layer === 'text' ? text.slice(0, cut) + rng.pick(['{', '"', '\n', '\t', '*', ':']) + text.slice(cut + 1) : text,
    hooks: [{ path: 'app/templates/h.yaml', manifest: manifestText([odd('hook', hook('pre-upgrade,post-rollback'))]) }],
    chart: { metadata: { name: 'app', version: '1' }, templates: [{ name: 'templates/a', data: btoa('{{ now }}') }] },
    config: { password: 'hunter2' },
    apply_method: 'csa',
  });
  const bytes = gzipSync(JSON.stringify(odd('release', release)));
  if (layer === 'bytes') bytes[rng.below(bytes.length)] ^= 1 << rng.below(8);
  return odd('secret', recordOf(release, { packed: bytes.toString('base64') }));
}

test('a mutated record gives a result or a clear error, and neither shows a secret', async () => {
  const saved = await installed('web', OBJECTS);
  const { seed: first, numRuns } = runs(100);
  for (let seed = first; seed < first + numRuns; seed++) {
    const rng = random(seed);
    const input = { clusterState: await stateOf([...saved, mutatedRecord(rng)]), unpack: unpackRecord };
    const status = await helmStatus({ ...input, check: true });
    const how = rng.pick([{}, { rollback: 1 }, { rollback: 2 }, { rollbackOnFailure: true }]);
    const plan = await helmPlan({ ...input, name: 'web', ...how }).then(
      (report) => renderHelmPlanText(report) + JSON.stringify(report),
      (error) => {
        if (!(error instanceof FieldwiseError)) throw new Error(`seed ${seed}`, { cause: error });
        return `${error.message} ${error.hint}`;
      },
    );
    const shown = renderHelmStatusText(status) + JSON.stringify(status) + plan;
    expect(shown, `seed ${seed}`).not.toMatch(/hunter2|aHVudGVyMg/);
    expect(shown, `seed ${seed}`).not.toContain('\u001B');
  }
});
