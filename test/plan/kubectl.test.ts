import { readFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { expandPattern, parsePattern } from '../../src/fields/pattern.ts';
import { offlinePlan } from '../support/offline-plan.ts';
import { knowable } from '../support/stored.ts';
import { HISTORIES, RECORDING, WIDGET_CRD, named, present } from './kubectl-histories.ts';

const recordings = JSON.parse(readFileSync(RECORDING, 'utf8'));

test.each(HISTORIES)('$name', async ({ name, steps, action, values = {}, managers, ...listed }) => {
  const { live, stored } = recordings[name];
  const { object, client } = steps.at(-1);
  const [planned] = (await offlinePlan([named(object, name)], [WIDGET_CRD, ...(live ? [live] : [])], client)).objects;

  expect(planned.action).toBe(action);
  expect(knowable(planned.result)).toEqual(stored);
  for (const [field, wanted] of Object.entries(values)) {
    const value = expandPattern(parsePattern(field), stored)[0]?.value;
    expect(value, field).toEqual(
      wanted === present ? expect.anything() : wanted instanceof RegExp ? expect.stringMatching(wanted) : wanted,
    );
  }
  if (managers) expect(stored.metadata.managedFields.map((entry) => entry.manager).sort()).toEqual(managers);
  expect({
    conflicts: planned.conflicts.map(({ field, manager }) => `${field} ${manager}`),
    overwrites: planned.overwrites.map(({ field, manager }) => `${field} ${manager}`),
    retained: planned.retained.map(({ field, reason }) => `${field} ${reason}`),
    caveats: planned.caveats.map(({ code }) => code),
  }).toEqual({ conflicts: [], overwrites: [], retained: [], caveats: [], ...listed });
});
