import { readFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { expandPattern, parsePattern } from '../../../src/model/fields/pattern.ts';
import { comparison, offlineSync, syncOfStep } from '../../support/gitops/plan.ts';
import { HISTORIES, RECORDING } from './histories/all.ts';
import { WIDGET_CRD, present } from '../kubectl/histories.ts';

const recordings = JSON.parse(readFileSync(RECORDING, 'utf8'));

test.each(HISTORIES)('$name', async ({ name, steps, values = {}, managers, caveats = [], ...said }) => {
  const observed = recordings[name];
  const last = steps.at(-1);
  const live = [WIDGET_CRD, ...(observed.live ? [observed.live] : [])];
  const [planned] = (await offlineSync([last.object], live, syncOfStep(last))).objects;
  const [ours, real] = comparison(planned, observed);

  expect(ours).toEqual(real);
  for (const [field, wanted] of Object.entries(values)) {
    expect(expandPattern(parsePattern(field), observed.stored)[0]?.value, field).toEqual(
      wanted === present ? expect.anything() : wanted instanceof RegExp ? expect.stringMatching(wanted) : wanted,
    );
  }
  const entries = observed.stored?.metadata.managedFields;
  if (managers) expect(entries.map((entry) => `${entry.manager}/${entry.operation}`)).toEqual(managers);
  expect(planned.caveats.map(({ code }) => code)).toEqual(expect.arrayContaining(caveats));
  expect({
    action: planned.action,
    warnings: planned.warnings.map(({ code }) => code),
    errors: planned.errors.map(({ code }) => code),
    restartsPods: planned.restartsPods,
  }).toEqual({ warnings: [], errors: [], restartsPods: false, ...said });
});
