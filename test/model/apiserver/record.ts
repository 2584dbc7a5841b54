import { setTimeout as sleep } from 'node:timers/promises';
import { canonicalJson } from '../../../src/model/object/json-text.ts';
import type { Bundle } from '../../../src/model/schema/bundle.ts';
import { hasCondition } from '../../../src/model/schema/crd.ts';
import type { Cluster } from '../../support/control-plane.ts';
import { type Recorded, type Scenario, edited, patchBetween, requestOf } from '../../support/scenarios.ts';
import { installCrds, read, send } from '../../support/writes.ts';

/** An object with what differs from one run to the next replaced. */
function steady(stored: any, version: number) {
  const { uid, managedFields } = stored.metadata;
  const rank = (entry: any) =>
    [entry.manager, entry.operation, entry.subresource, entry.apiVersion, !!entry.time].join();
  const sorted = managedFields?.toSorted((left: any, right: any) => (rank(left) < rank(right) ? -1 : 1));
  const metadata = { ...stored.metadata, resourceVersion: String(100 + version), managedFields: sorted };
  const text = canonicalJson({ ...stored, metadata })
    .replaceAll(uid, 'the-uid')
    .replace(/20(?!24)\d\d-[\d-]+T[\d:]+Z/g, '2030-01-01T00:00:00Z')
    .replace(/"10\.96\.\d+\.\d+"/g, '"10.96.9.9"')
    .replace(/"nodePort":\d+/g, '"nodePort":31000')
    .replace(/"healthCheckNodePort":\d+/g, '"healthCheckNodePort":31001');
  return JSON.parse(text);
}

/** The line of a recording that holds this server's answers to a scenario. */
export async function record(plane: Cluster, bundle: Bundle, scenario: Scenario): Promise<string> {
  await installCrds(plane, scenario.crds);
  const answers: Recorded[] = [];
  let version = 0;
  let live: any;
  let shown: any;
  for (const step of scenario.steps) {
    if (step.crd) {
      await installCrds(plane, [edited(scenario.crds[0], { set: step.crd })]);
      // The server gives no sign of when a changed schema is in use.
      await sleep(6000);
      continue;
    }
    const { write, target, start } = requestOf(step, scenario, live, bundle);
    while (step.onceEstablished && !hasCondition(await read(plane, target), 'Established', 'True')) await sleep(100);
    const answer = await send(plane, write, target);
    if (answer.status !== 'stored') {
      answers.push(answer.status === 'invalid' ? 'invalid' : { conflicts: [...answer.conflicts] });
      continue;
    }
    live = answer.object;
    // Whether a write that changes only a time gets a new resourceVersion depends on the clock.
    if (!shown || patchBetween(shown, steady(live, version)).length) version++;
    const next = steady(live, version);
    answers.push(patchBetween(shown ?? start, next));
    shown = next;
  }
  return `${JSON.stringify([scenario.name, answers])}\n`;
}
