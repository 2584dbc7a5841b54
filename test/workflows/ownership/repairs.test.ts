import { execFileSync } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { BUILT_IN_MANAGERS as managers } from '../../../src/appliers/managers/table.ts';
import { latestRecord } from '../../../src/io/files/undo-records.ts';
import { FieldwiseError } from '../../../src/model/errors/errors.ts';
import { fieldsOf, withEntries } from '../../../src/model/fields/entries.ts';
import { setOf } from '../../../src/model/fields/field-set.ts';
import { keysOf } from '../../../src/model/fields/fields-v1.ts';
import { parsePattern } from '../../../src/model/fields/pattern.ts';
import { loadBundle } from '../../../src/model/schema/bundle.ts';
import { createCatalog } from '../../../src/model/schema/catalog.ts';
import { commandLine } from '../../../src/model/text/shell-line.ts';
import { examine } from '../../../src/workflows/ownership/audit/findings.ts';
import { carryOut, decide } from '../../../src/workflows/ownership/repairs/batch.ts';
import { sameClaims } from '../../../src/workflows/ownership/repairs/decision.ts';
import { formatRecord, parseRecord } from '../../../src/workflows/ownership/repairs/record.ts';
import { repairFor } from '../../../src/workflows/ownership/repairs/request.ts';
import { undo } from '../../../src/workflows/ownership/repairs/undo.ts';
import { subjectOf } from '../../../src/workflows/ownership/subject/subject.ts';
import { fieldwise, folder } from '../../support/cli.ts';
import fc from 'fast-check';

const setting = { catalog: createCatalog(await loadBundle()), managers };
const BARE = {
  apiVersion: 'v1',
  kind: 'ConfigMap',
  metadata: { name: 'a', namespace: 'n', uid: 'u' },
  data: { a: '1', b: '2', c: '3' },
};

/** A ConfigMap from lines such as `helm Update data/a data/b`. */
function owned(...lines: string[]) {
  const entries = lines.map((line) => {
    const [manager = '', operation, ...paths] = line.split(' ');
    const fields = setOf(paths.map((path) => keysOf(path.split('/'))));
    return { manager, operation: operation as 'Apply', apiVersion: 'v1', fields };
  });
  return subjectOf(withEntries(BARE, entries), setting);
}
const takeover = (to: string, ...fields: string[]) =>
  repairFor({ command: 'takeover', to, from: [], fields: fields.map(parsePattern) });
const disown = (manager: string) => repairFor({ command: 'disown', manager, fields: [parsePattern('.data.a')] });

test('a printed command gives a shell exactly its words', () => {
  const words = fc.sample(fc.string({ unit: fc.constantFrom(...'a-=~#!$`\'"\\ \n\t*;{,}\x1b\u202eé'.split('')) }), {
    seed: 1,
    numRuns: 300,
  });
  const line = commandLine(['printf', '%s\\0', ...words]);
  expect(line).not.toMatch(/\p{C}/u);
  expect(execFileSync('bash', ['-c', line], { encoding: 'utf8' }).split('\0').slice(0, -1)).toEqual(words);
});

test('a takeover leaves no field unowned, has nothing to do a second time, and can be undone', () => {
  const owner = fc.constantFrom(
    'ci Apply',
    'ci Update',
    'helm Update',
    'kubectl-edit Update',
    'kubelet Update',
    'flux Apply',
  );
  const line = fc.tuple(owner, fc.subarray(['data/a', 'data/b', 'data/c'], { minLength: 1 }));
  const lines = fc.uniqueArray(line, { selector: ([who]) => who, minLength: 1 });
  const check = (claims: [string, string[]][], to: string) => {
    const before = owned(...claims.map((claim) => claim.flat().join(' ')));
    const { entries } = takeover(to)(before);
    const after = subjectOf(withEntries(BARE, entries), setting);
    expect(fieldsOf(entries)).toEqual(fieldsOf(before.holders));
    expect(entries.filter(({ manager }) => manager === 'kubelet')).toEqual(
      before.holders.filter(({ manager }) => manager === 'kubelet'),
    );
    expect(sameClaims(takeover(to)(after).entries, entries)).toBe(true);
    const recorded = { ...before.identity, uid: 'u', before: before.holders, after: entries };
    expect(sameClaims(undo(after, recorded).entries, before.holders)).toBe(true);
  };
  fc.assert(fc.property(lines, fc.constantFrom('ci', 'helm', 'new'), check), { seed: 1 });
});

test.each([
  ['disown under Helm 3', disown('helm'), ['helm Update data/b', 'keda Update data/a'], 'CLIENT_SIDE_APPLIER'],
  ['disown beside Helm 3', disown('ci'), ['helm Update data/a', 'ci Apply data/a'], 'CLIENT_SIDE_APPLIER'],
  ['disown under a misspelt name', disown('cl'), ['ci Apply data/a'], 'NO_SUCH_MANAGER'],
  ["takeover of a controller's field", takeover('ci', '.data.a'), ['kubelet Update data/a'], 'NOT_TAKEN'],
])('%s is refused', (_name, repair, lines, code) => {
  expect(repair(owned(...lines)).refusal?.code).toBe(code);
});

test.each([
  [['kustomize-controller Apply data/a', 'helm-controller Update metadata/finalizers'], []],
  [['kubectl-create Update data/a', 'operator Apply metadata/finalizers', 'kubectl-edit Update data/b'], []],
  [['ci Apply data/a', 'operator Update data/b'], []],
  [['ci Apply data/a', 'script Update data/a'], ['LEFTOVER_MANAGER']],
  [['helm Apply data/a', 'helm Update data/b'], ['UNFINISHED_MIGRATION']],
  [['argocd-controller Apply data/a', 'helm Update data/b'], ['COMPETING_APPLIERS']],
])('the findings of %j are %j', (lines, codes) => {
  expect(examine(owned(...lines).object, setting).findings.map(({ code }) => code)).toEqual(codes);
});

test('a takeover spares what looks like an operator, unless it is named', () => {
  const { holders } = owned('ci Apply data/a', 'tidy Apply metadata/finalizers', 'op Apply data/b', 'old Apply data/c');
  const status = { ...holders.find(({ manager }) => manager === 'op')!, subresource: 'status' };
  const subject = subjectOf(withEntries(BARE, [...holders, { ...status, fields: setOf([['f:status']]) }]), setting);
  const left = (from: string[]) =>
    repairFor({ command: 'takeover', to: 'ci', from, fields: [] })(subject)
      .entries.flatMap(({ manager, subresource }) => (subresource ? [] : manager))
      .sort();
  expect(left([])).toEqual(['ci', 'op', 'tidy']);
  expect(left(['op', 'tidy'])).toEqual(['ci', 'old']);
});

test('what was done is reported although the undo record cannot be trimmed', async () => {
  const job = await decide(owned('ci Apply data/a', 'kubectl-edit Update data/b'), takeover('ci'));
  const reason = { code: 'PATCH_REFUSED', message: '' };
  const store = {
    read: async () => ({ status: 'absent' as const }),
    replace: async () => ({ status: 'refused' as const, reason }),
  };
  const record = (objects: readonly unknown[]) => {
    if (!objects.length) throw new FieldwiseError('FILE', 'the disk is full');
  };
  expect(await carryOut([job], { store, reviewed: false, record })).toMatchObject([{ errors: [reason] }]);
});

test('a folder of undo records that cannot be read is an error', async () => {
  const env = { XDG_STATE_HOME: folder({ fieldwise: 'a file' }) };
  expect(() => latestRecord('https://cluster.example', env)).toThrow(FieldwiseError);
});

test('an empty selector does not select every object', async () => {
  const { code, stderr } = await fieldwise(['takeover', 'deploy', '-l', '', '--to', 'ci', '--yes']);
  expect([code, stderr]).toEqual([2, expect.stringContaining('the selector of -l is empty')]);
});

test('after a lost race, a repair does no more than a person agreed to', async () => {
  const job = await decide(owned('ci Apply data/a', 'kubectl-edit Update data/b'), takeover('ci'));
  const { object } = owned('ci Apply data/a', 'kubectl-edit Update data/b data/c');
  const store = {
    read: async () => ({ status: 'found' as const, object, caveats: [] }),
    replace: async () => ({ status: 'raced' as const }),
  };
  const codeWhen = async (reviewed: boolean) =>
    (await carryOut([job], { store, reviewed, record() {} }))[0]?.errors[0]?.code;
  expect([await codeWhen(true), await codeWhen(false)]).toEqual(['CHANGED_SINCE_SHOWN', 'KEEPS_CHANGING']);
});

test('a record of version 1 stays readable, and a damaged one is refused', () => {
  const text = readFileSync('test/workflows/ownership/fixtures/undo-version-1.json', 'utf8');
  expect(JSON.parse(formatRecord(parseRecord(text, 'r')))).toEqual(JSON.parse(text));
  for (const damaged of [
    text.slice(0, 50),
    '[]',
    text.replace('Apply', 'Other'),
    text.replace(/"formatVersion": ?1/, '"formatVersion":2'),
  ])
    expect(() => parseRecord(damaged, 'r')).toThrow(/not an undo record/);
});
