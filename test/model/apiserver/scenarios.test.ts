import { readFileSync } from 'node:fs';
import { describe, expect, test } from 'vitest';
import {
  type Bundle,
  BUNDLED_VERSIONS,
  DEFAULT_KUBE_VERSION,
  loadBundle,
  minorOf,
  withFeatureGates,
} from '../../../src/model/schema/bundle.ts';
import { createCatalog } from '../../../src/model/schema/catalog.ts';
import { FEATURE_GATES } from '../../../src/model/schema/feature-gates.ts';
import { judge, predict } from '../../support/judge.ts';
import {
  type Recorded,
  type Scenario,
  TOPICS,
  edited,
  patched,
  recordingOf,
  requestOf,
  scenariosOf,
  valueAt,
} from '../../support/scenarios.ts';
import type { Answer } from '../../support/writes.ts';
import { gatedBundle } from './gated-server.ts';

const RECORDED_VERSIONS = BUNDLED_VERSIONS.filter((version) => minorOf(version) <= minorOf(DEFAULT_KUBE_VERSION));

function answerOf(recorded: Recorded, before: unknown): Answer {
  if (recorded === 'invalid') return { status: 'invalid', message: '' };
  if ('conflicts' in recorded) return { status: 'conflict', ...recorded };
  return { status: 'stored', object: patched(before, recorded) as any };
}

const scenariosByTopic = new Map([...TOPICS, 'versions', 'gates'].map((topic) => [topic, scenariosOf(topic)]));

const runs = await Promise.all([
  ...TOPICS.map((topic) => runOf(topic, topic, loadBundle())),
  ...RECORDED_VERSIONS.map((version) => runOf(version, 'versions', loadBundle(version))),
  runOf('gates', 'gates', loadBundle()),
  runOf('gates-on', 'gates', gatedBundle()),
]);

async function runOf(name: string, topic: string, bundle: Promise<Bundle>) {
  const lines = readFileSync(recordingOf(name), 'utf8').trim().split('\n');
  const recordings = new Map<string, Recorded[]>(lines.map((line) => JSON.parse(line)));
  return { name, topic, bundle: await bundle, scenarios: scenariosByTopic.get(topic)!, recordings };
}

/** Each write of a scenario, with the server's answer and the model's outcome. The requests are those that were recorded. */
function* replay(scenario: Scenario, { bundle, recordings }: (typeof runs)[number], model = bundle) {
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
    const outcome = predict(write, live, answer, createCatalog(model, crds));
    yield { index, step, answer, outcome, disagreement: judge(write, live, answer, outcome) };
    if (answer.status === 'stored') live = answer.object;
  }
}

// The rows of warnings have their own recordings.
const GATES = FEATURE_GATES.filter(([name]) => !name.startsWith('Warning'));

test.each(GATES)('%s is marked as read only, or a recorded scenario fails without it', (name, gate) => {
  const withGateOn = runs.filter(({ bundle }) => createCatalog(bundle).gates[name]);
  const witnesses = new Set(runs.flatMap(({ scenarios }) => scenarios.filter(({ gates }) => gates.includes(name))));
  expect(witnesses.size > 0).toBe(!gate.readOnly);
  for (const scenario of witnesses) {
    const failsWithout = (run: (typeof runs)[number]) =>
      run.scenarios.includes(scenario) &&
      [...replay(scenario, run, withFeatureGates(run.bundle, { [name]: false }))].some((one) => one.disagreement);
    expect(withGateOn.some(failsWithout), scenario.name).toBe(true);
  }
});

describe.each(runs.map((run) => [run.name, run] as const))('as a real server answered: %s', (_recording, run) => {
  test.each(run.scenarios.map((one) => [one.name, one] as const))('%s', (_name, scenario) => {
    for (const { index, step, answer, outcome, disagreement } of replay(scenario, run)) {
      expect(disagreement, `step ${index}`).toBeUndefined();
      const codes = outcome.status === 'invalid' ? outcome.errors.map(({ code }) => code) : [];
      // How the others end depends on the version and its gates, and only the recording says.
      if (TOPICS.includes(run.topic))
        expect([answer.status, ...codes], `step ${index}`).toContain(step.ends ?? 'stored');
      if (step.caveats) expect(outcome.caveats.map(({ code }) => code)).toEqual(step.caveats);
      if (answer.status !== 'stored') continue;

      const live: any = answer.object;
      for (const [path, value] of Object.entries(step.shows ?? {})) expect(valueAt(live, path), path).toEqual(value);
      for (const path of step.lacks ?? []) expect(valueAt(live, path), path).toBeUndefined();
      const managers = (live.metadata.managedFields ?? []).map(({ manager }: any) => manager);
      if (step.owners) expect(managers).toEqual(step.owners);
    }
  });
});

test('no two scenarios have one number, since it names their objects on a shared server', () => {
  const all = [...scenariosByTopic.values()].flat();
  const twice = all.filter((one) => all.find(({ number }) => number === one.number) !== one);
  expect(twice.map(({ name }) => name)).toEqual([]);
});
