// What the package promises in writing, held to what it does.
import { existsSync, readFileSync, readdirSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { Ajv } from 'ajv';
import { describe, expect, test } from 'vitest';
import { createProgram } from '../../src/cli/program.ts';
import { parseDocuments } from '../../src/model/yaml/read.ts';
import { fieldwise } from '../support/cli.ts';

const LIVE = 'test/workflows/ownership/fixtures/live.yaml';
const PLAN = '-f examples/plan/app.yaml --live examples/plan/live.yaml';

function faults(name, value) {
  const validate = new Ajv({ strict: false }).compile(JSON.parse(readFileSync(`schemas/${name}.schema.json`, 'utf8')));
  expect(validate({ formatVersion: 'none' })).toBe(false);
  return validate(value) ? [] : validate.errors;
}

describe.concurrent('JSON Schemas', () => {
  test.for([
    ['plan', `plan ${PLAN}`],
    ['plan', `plan ${PLAN} --client flux --app flux-system/shop`],
    ['diff', 'diff examples/diff/before.yaml examples/diff/after.yaml'],
    ['blame', `blame -f ${LIVE}`],
    ['why', 'why deployment/web .spec.replicas -f examples/plan/live.yaml'],
    ['audit', `audit --live ${LIVE}`],
    ['helm-status', `helm status -A --live ${LIVE}`],
    ['helm-plan', 'helm plan shop --manifest examples/diff/after.yaml --live examples/plan/live.yaml'],
  ])('%s fits the output of %s', async ([name, line]) => {
    const report = JSON.parse((await fieldwise([...line.split(' '), '-o', 'json'])).stdout);
    expect([report.kind, faults(name, report)]).toEqual([name, []]);
    expect(faults(name, { ...report, kind: undefined })).not.toEqual([]);
  });

  test.for([
    ['project', 'test/cli/fixtures/project-v1.yaml'],
    ['managers', 'test/workflows/ownership/fixtures/managers-version-1.yaml'],
    ['undo', 'test/workflows/ownership/fixtures/undo-version-1.json'],
    ['snapshot', 'test/workflows/plan/fixtures/snapshot-version-1.jsonl'],
  ])('%s fits the sample %s', ([name, file]) => {
    expect(faults(name, parseDocuments(readFileSync(file, 'utf8'), file)[0].value)).toEqual([]);
  });
});

const withChildren = (command) => [command, ...command.commands.flatMap(withChildren)];
const pathOf = (command) => (command.parent ? `${pathOf(command.parent)} ${command.name()}` : command.name());

test.each(withChildren(createProgram()).map((command) => [pathOf(command), command]))(
  'the help of %s has an example, and every flag in an example exists',
  (path, command) => {
    let help = '';
    command.configureOutput({ writeOut: (part) => (help += part) }).outputHelp();
    const calls = [...help.split('\nExamples:\n')[1].matchAll(/fieldwise [^|>#"\n]*/g)].map(([call]) => call);
    expect(calls.some((call) => call.startsWith(path))).toBe(true);
    for (const call of calls) {
      const called = withChildren(createProgram()).findLast((one) => call.startsWith(pathOf(one)));
      const flags = called.options.flatMap(({ long, short }) => [long, short]);
      expect(flags).toEqual(expect.arrayContaining(call.match(/(?<= )--?[a-z][\w-]*/gi) ?? []));
    }
  },
);

test('the package runs no script on install but prepare, and has every program', () => {
  const { scripts, bin, dependencies } = JSON.parse(readFileSync('package.json', 'utf8'));
  expect(Object.keys(scripts).filter((name) => /^(?:pre|post)?(?:install|prepare|publish)$/.test(name))).toEqual([
    'prepare',
  ]);
  expect(dependencies).toBeUndefined();
  const programs = 'config-defaults config-generate fieldwise k8s-defaults k8s-mf kubectl-fieldwise yaml-patch';
  expect(Object.keys(bin)).toEqual(expect.arrayContaining(programs.split(' ')));
  expect(Object.values<string>(bin).filter((file) => !existsSync(file))).toEqual([]);
});

test('every link in the docs leads somewhere, and the README lists every page', () => {
  const pages = readdirSync('docs').flatMap((name) => (name.endsWith('.md') ? [`docs/${name}`] : []));
  const anchors = (file) =>
    [...readFileSync(file, 'utf8').matchAll(/^#+ (.*)/gm)].map(([, title]) =>
      title
        .toLowerCase()
        .replace(/[^\w -]/g, '')
        .replaceAll(' ', '-'),
    );
  for (const page of ['README.md', 'CONTRIBUTING.md', ...pages]) {
    for (const [link, file, anchor] of readFileSync(page, 'utf8').matchAll(
      /\]\((?!https:)([\w./-]*)(?:#([\w-]+))?\)/g,
    )) {
      const target = file ? join(dirname(page), file) : page;
      expect(existsSync(target) && (!anchor || anchors(target).includes(anchor)), `${page}: ${link}`).toBe(true);
    }
  }
  for (const page of pages) expect(readFileSync('README.md', 'utf8')).toContain(`(${page})`);
});
