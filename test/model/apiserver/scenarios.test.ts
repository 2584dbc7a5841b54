import { readFileSync } from 'node:fs';
import { describe, expect, test } from 'vitest';
import { BUNDLED_VERSIONS, loadBundle } from '../../../src/model/schema/bundle.ts';
import { createCatalog } from '../../../src/model/schema/catalog.ts';
import { judge, predict } from '../../support/judge.ts';
import {
  type Recorded,
  TOPICS,
  edited,
  patched,
  recordingOf,
  requestOf,
  scenariosOf,
  valueAt,
} from '../../support/scenarios.ts';
import type { Answer } from '../../support/writes.ts';

function answerOf(recorded: Recorded, before: unknown): Answer {
  if (recorded === 'invalid') return { status: 'invalid', message: '' };
  if ('conflicts' in recorded) return { status: 'conflict', ...recorded };
  return { status: 'stored', object: patched(before, recorded) as any };
}

const runs = [
  ...TOPICS.map((topic) => [topic, topic, undefined] as const),
  ...BUNDLED_VERSIONS.map((version) => [version, 'versions', version] as const),
];

describe.each(runs)('as a real server answered: %s', async (recording, topic, version) => {
  const bundle = await loadBundle(version);
  const lines = readFileSync(recordingOf(recording), 'utf8').trim().split('\n');
  const recordings = new Map<string, Recorded[]>(lines.map((line) => JSON.parse(line)));

  test.each(scenariosOf(topic).map((one) => [one.name, one] as const))('%s', (_name, scenario) => {
    const recorded = [...recordings.get(scenario.name)!];
    let { crds } = scenario;
    let live: any;
    for (const [index, step] of scenario.steps.entries()) {
      if (step.crd) {
        crds = crds.map((crd) => edited(crd, { set: step.crd }));
        continue;
      }
      const { write, start } = requestOf(step, scenario, live, bundle);
      const answer = answerOf(recorded.shift()!, live ?? start);
      const outcome = predict(write, live, answer, createCatalog(bundle, crds));
      expect(judge(write, live, answer, outcome), `step ${index}`).toBeUndefined();
      const codes = outcome.status === 'invalid' ? outcome.errors.map(({ code }) => code) : [];
      // How these end depends on the version, and only the recording says.
      if (!version) expect([answer.status, ...codes], `step ${index}`).toContain(step.ends ?? 'stored');
      if (step.caveats) expect(outcome.caveats.map(({ code }) => code)).toEqual(step.caveats);
      if (answer.status !== 'stored') continue;

      live = answer.object;
      for (const [path, value] of Object.entries(step.shows ?? {})) expect(valueAt(live, path), path).toEqual(value);
      for (const path of step.lacks ?? []) expect(valueAt(live, path), path).toBeUndefined();
      const managers = (live.metadata.managedFields ?? []).map(({ manager }: any) => manager);
      if (step.owners) expect(managers).toEqual(step.owners);
    }
  });
});
