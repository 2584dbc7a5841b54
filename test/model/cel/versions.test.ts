import { readFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { ApiError, createApiServer } from '../../../src/library/index.ts';
import { loadBundle } from '../../../src/model/schema/bundle.ts';
import { modelJudge } from '../../support/crd-rules.ts';
import { COSTLY_POLICY, LONG_TEXT, configMapWith, playRules, policyLine, recordingOf } from './versions.ts';

async function isAdmitted(kubeVersion: string) {
  const server = await createApiServer({ kubeVersion, admission: true });
  for (const object of COSTLY_POLICY) server.create(object, { fieldManager: 'test' });
  try {
    return !!server.create(configMapWith(LONG_TEXT), { fieldManager: 'test' });
  } catch (error) {
    if (error instanceof ApiError) return false;
    throw error;
  }
}

test.each([29, 30, 31, 32, 33, 34])('CEL costs and values are those recorded from 1.%i', async (minor) => {
  const rules = await playRules(modelJudge(await loadBundle(`1.${minor}`)));
  const policy = minor >= 30 ? policyLine(await isAdmitted(`1.${minor}`)) : '';
  expect(rules + policy).toBe(readFileSync(recordingOf(minor), 'utf8'));
});
