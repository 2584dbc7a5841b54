import { readFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { write } from '../../../../src/model/apiserver/write.ts';
import { FEATURE_GATES } from '../../../../src/model/schema/feature-gates.ts';
import { CASES, nameOf } from './cases.ts';
import { type Recording, RECORDING, askModel, modelServer, modelWarnings } from './replay.ts';

const recording: Recording = JSON.parse(readFileSync(RECORDING, 'utf8'));
const recorded = (name: string, minor: string) =>
  Object.entries(recording[name]!)
    .flatMap(([line, minors]) => (minors.split(' ').includes(minor) ? line : []))
    .sort();
const allRecorded = (minor: string) =>
  Object.fromEntries(CASES.map(nameOf).map((name) => [name, recorded(name, minor)]));

test.each(['29', '30', '31', '32', '33', '34'])('the model warns as a server of 1.%s did', async (minor) => {
  expect(await askModel(`1.${minor}`)).toEqual(allRecorded(minor));
});

test.each(FEATURE_GATES.filter(([name, { readOnly }]) => name.startsWith('Warning') && !readOnly))(
  'a recorded case fails without %s',
  async (name, { on }) => expect(await askModel(`1.${on}`, { [name]: false })).not.toEqual(allRecorded(String(on))),
);

test('an apply that changes nothing gets the warnings of any other write that changes nothing', async () => {
  const server = { ...(await modelServer('1.34')), trustsStored: true };
  let warned = 0;
  for (const one of CASES) {
    const request = { verb: 'apply', object: JSON.parse(JSON.stringify(one.object)), manager: 'test' } as const;
    const created = write(request, undefined, server);
    if (created.status !== 'stored') continue;
    const again = modelWarnings(write(request, created.object, server)).map((text) => `same: ${text}`);
    expect(again.sort(), nameOf(one)).toEqual(recorded(nameOf(one), '34').filter((line) => line.startsWith('same:')));
    warned += again.length;
  }
  expect(warned).toBeGreaterThan(50);
});
