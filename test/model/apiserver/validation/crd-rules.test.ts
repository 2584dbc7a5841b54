import { readFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { kubectlServerSide } from '../../../../src/appliers/kubectl/server-side.ts';
import { loadBundle } from '../../../../src/model/schema/bundle.ts';
import { caseWith, crdWith, modelJudge } from '../../../support/crd-rules.ts';
import { offlinePlan } from '../../../support/offline-plan.ts';
import { edited } from '../../../support/scenarios.ts';
import { RECORDING, play } from './crd-cases.ts';

const bundle = await loadBundle();
const applier = kubectlServerSide('ci', false);
const ruled = (rule: object) =>
  crdWith('a', {
    spec: {
      type: 'object',
      properties: { password: { type: 'string', maxLength: 40 } },
      'x-kubernetes-validations': [rule],
    },
  });
const one = caseWith('a', 'one', { spec: { password: 'hunter2-hunter2' } });
const withCondition = (crd: object, type: string, status: string) =>
  edited(crd, { set: { 'status.conditions': [{ type, status }] } });

test('CRDs and their rules are judged as a real server judged them', async () => {
  expect(await play(modelJudge(bundle))).toBe(readFileSync(RECORDING, 'utf8'));
});

test('a fault in an allOf says what is wanted, and a failed enum there stops the rules', async () => {
  const judge = modelJudge(bundle);
  const spec = { type: 'string', allOf: [{ enum: ['a', 'b'] }], 'x-kubernetes-validations': [{ rule: 'false' }] };
  await judge.install(crdWith('a', { spec }));
  expect((await judge.write(caseWith('a', 'one', { spec: 'c' }))).errors).toEqual([
    { field: 'spec', message: 'must be one of "a", "b"' },
    { field: '', message: expect.stringContaining('rules were not checked') },
  ]);
});

test("a rule's message does not show a credential", async () => {
  const crd = ruled({ rule: 'false', messageExpression: "'weak: ' + self.password" });
  const plan = await offlinePlan([one], [crd], applier, { showSecrets: false });
  expect(plan.objects[0]!.errors[0]!.message).toContain('weak: ');
  expect(JSON.stringify(plan)).not.toContain('hunter2');
});

test('a stored rule that the model cannot compile is a caveat, and refuses nothing', async () => {
  const [planned] = (await offlinePlan([one], [ruled({ rule: 'self.password.isStrong()' })], applier)).objects;
  expect(planned).toMatchObject({ action: 'create', caveats: [{ code: 'RULE_NOT_EVALUATED', field: '.spec' }] });
});

test('a rule that the live CRD has may use what a new one may not', async () => {
  const live = ruled({ rule: '[2, 1].sort()[0] == 1' });
  const next = edited(live, { set: { 'spec.versions.0.schema.openAPIV3Schema.description': 'changed' } });
  const judge = modelJudge(bundle);
  expect((await judge.write(next)).errors[0]!.message).toContain("undeclared reference to 'sort'");
  expect(
    (await judge.write(next, { live: (await modelJudge(await loadBundle('1.35')).write(live)).object })).errors,
  ).toEqual([]);
});

test('nothing can be created under a CRD that is being deleted, even if the input has the CRD too', async () => {
  const crd = crdWith('a', {});
  const { objects } = await offlinePlan(
    [crd, caseWith('a', 'one', {})],
    [withCondition(crd, 'Terminating', 'True')],
    applier,
  );
  expect(objects[1]!.errors).toMatchObject([{ code: 'CRD_TERMINATING' }]);
});

test('a CRD whose names are taken serves nothing', async () => {
  const crd = edited(crdWith('a', {}), { set: { 'spec.names.shortNames': ['c'] } });
  const names = { kind: 'Other', plural: 'others', shortNames: ['c'] };
  const rival = edited(crd, {
    set: { 'metadata.name': 'others.a.test', 'spec.names': names, 'status.acceptedNames': names },
  });
  for (const live of [[rival, crd], [withCondition(crd, 'NamesAccepted', 'False')]]) {
    const { objects } = await offlinePlan([caseWith('a', 'one', {})], live, applier);
    expect(objects[0]!.errors).toMatchObject([
      { code: 'NOT_SERVED', message: expect.stringContaining('cannot be established') },
    ]);
  }
});
