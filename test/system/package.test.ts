import { cpSync, mkdirSync, mkdtempSync, readFileSync, readdirSync, rmSync, symlinkSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { build } from 'esbuild';
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { launch } from '../support/chromium.ts';
import { ROOT, run } from '../support/cli.ts';
import { filesIn } from '../support/files.ts';
import { visit } from './browser.ts';

const scratch = mkdtempSync(join(tmpdir(), 'fieldwise-package-'));
const [checkout, project] = [join(scratch, 'checkout'), join(scratch, 'project')];
const browser = await launch();
afterAll(async () => {
  await browser.close();
  rmSync(scratch, { recursive: true, force: true });
});

async function must(program, args, cwd = scratch) {
  // npm hands its own settings down to scripts, and they name this checkout.
  const env = Object.fromEntries(
    Object.keys(process.env)
      .filter((name) => /^npm_(?:config_(?:local_)?prefix|package_|lifecycle_)/.test(name))
      .map((name) => [name, undefined]),
  );
  const { code, stdout, stderr } = await run(program, args, { cwd, env });
  expect(code, stdout + stderr).toBe(0);
  return stdout;
}

let tarball;
beforeAll(async () => {
  // A repository of the working tree as it is, so that a change is tested before it is committed.
  const files = (await must('git', ['ls-files', '-z', '--cached', '--others', '--exclude-standard'], ROOT)).split('\0');
  const deleted = (await must('git', ['ls-files', '-z', '--deleted'], ROOT)).split('\0');
  for (const file of files.filter((one) => !deleted.includes(one))) cpSync(join(ROOT, file), join(checkout, file));
  await must('git', ['init', '-q'], checkout);
  await must('git', ['add', '-A'], checkout);
  await must('git', ['-c', 'user.name=test', '-c', 'user.email=test@example.com', 'commit', '-qm', 'All'], checkout);
  // The install from a git URL covers a checkout that has no dependencies yet.
  symlinkSync(join(ROOT, 'node_modules'), join(checkout, 'node_modules'));
  await must('npm', ['run', 'prepare'], checkout);
  await must('npm', ['pack', '--ignore-scripts'], checkout);
  tarball = join(
    checkout,
    readdirSync(checkout).find((name) => name.endsWith('.tgz'))!,
  );
});

const MIMIR = JSON.stringify({
  apiVersion: 'apps/v1',
  kind: 'Deployment',
  metadata: { name: 'mimir' },
  spec: {
    template: { spec: { containers: [{ name: 'mimir', image: 'grafana/mimir:2.0.0', args: ['-target=querier'] }] } },
  },
});
const DESCRIPTOR = JSON.stringify({
  kind: 'block',
  name: '',
  blockEntries: [{ kind: 'field', name: 'target', fieldType: 'string', fieldDefaultValue: 'all', fieldFlag: 'target' }],
});

describe.each([
  ['npm pack', () => [tarball]],
  ['a git URL', () => ['--install-links', `git+${pathToFileURL(checkout).href}`]],
])('installed from %s', (name, source) => {
  const cwd = join(scratch, name.replaceAll(' ', '-'));
  const call = (line) => run(join(cwd, 'bin', line.split(' ')[0]), line.split(' ').slice(1), { cwd });

  beforeAll(async () => {
    cpSync(join(ROOT, 'examples'), cwd, { recursive: true });
    await must('npm', ['install', '--global', '--prefix', cwd, ...source()]);
    writeFileSync(join(cwd, 'mimir.yaml'), MIMIR);
    writeFileSync(join(cwd, 'descriptor.json'), DESCRIPTOR);
  });

  test.each([
    ['fieldwise plan -f plan/app.yaml --live plan/live.yaml', 3, '1 in conflict'],
    ['fieldwise diff diff/before.yaml diff/after.yaml', 1, '2 changed'],
    ['kubectl-fieldwise plan --help', 0, 'Usage: kubectl fieldwise plan'],
    ['k8s-mf categories -f deployment.yaml', 0, 'APPLIER'],
  ])('%s', async (line, code, text) => {
    cpSync(join(ROOT, 'test/cases/fixtures/hand-added-env-survives/live.yaml'), join(cwd, 'deployment.yaml'));
    expect(await call(line)).toMatchObject({ code, stdout: expect.stringContaining(text) });
  });

  test.each([
    ['yaml-patch -input-dir diff -output-dir patched', 'image: shop/web:1.4'],
    ['k8s-defaults -input-dir diff/before.yaml -output-dir filled', 'dnsPolicy: ClusterFirst'],
    ['config-generate -descriptor descriptor.json -input-dir mimir.yaml -output-dir configs', 'target: querier'],
    ['config-defaults -descriptor descriptor.json -input-dir configs -output-dir marked', 'target: querier'],
  ])('%s', async (line, text) => {
    expect(await call(line)).toMatchObject({ code: 0 });
    expect(Object.values(filesIn(join(cwd, line.split(' ').at(-1)!))).join('')).toContain(text);
  });

  test('it has its licences and schemas, and needs no other package', () => {
    const home = join(cwd, 'lib/node_modules/fieldwise');
    expect(readFileSync(join(home, 'dist/THIRD-PARTY-LICENSES.txt'), 'utf8')).toMatch(/^commander \d[^]*^js-yaml \d/m);
    expect(readdirSync(home)).toEqual(expect.arrayContaining(['LICENSE', 'schemas']));
    expect(readdirSync(home)).not.toContain('node_modules');
  });
});

describe("the library, in somebody else's strict project", () => {
  const examples = [...readFileSync(join(ROOT, 'docs/library.md'), 'utf8').matchAll(/^```ts\n([^]*?)^```/gm)].map(
    ([, code]) => code,
  );

  beforeAll(async () => {
    mkdirSync(project);
    writeFileSync(join(project, 'package.json'), '{"type": "module"}');
    await must('npm', ['install', tarball], project);
    for (const [index, code] of examples.entries()) writeFileSync(join(project, `example-${index}.ts`), code);
  });

  test.each(['nodenext', 'preserve'])('the examples of the docs compile as %s, without Node types', async (module) => {
    const compilerOptions = {
      strict: true,
      exactOptionalPropertyTypes: true,
      noEmit: true,
      skipLibCheck: false,
      module,
      target: 'es2023',
      types: [],
    };
    writeFileSync(join(project, 'tsconfig.json'), JSON.stringify({ compilerOptions }));
    await must(process.execPath, [join(ROOT, 'node_modules/typescript/bin/tsc')], project);
  });

  test('it bundles for a browser with no polyfill, and runs there', async () => {
    const code = examples.filter((one) => !one.includes('fieldwise/node'));
    const entry = code.map((one) => `await import('./example-${examples.indexOf(one)}.ts');`).join('');
    const stdin = {
      contents: `console.log = (text) => document.body.append(text + '\\n'); ${entry} document.title = 'done';`,
      resolveDir: project,
    };
    const { outputFiles } = await build({ stdin, bundle: true, platform: 'browser', format: 'esm', write: false });
    writeFileSync(
      join(project, 'page.html'),
      `<meta charset="utf-8"><body><script type="module">${outputFiles[0].text}</script>`,
    );
    const page = await visit(browser, [pathToFileURL(join(project, 'page.html')).href]);
    await page.waitForFunction('document.title === "done"');
    const printed = code.flatMap((one) => [...one.matchAll(/\/\/ => (.*)/g)].map(([, text]) => text));
    expect(
      (await page.evaluate(
        '[...document.body.childNodes].slice(1).map((node) => node.textContent.trim())',
      )) as string[],
    ).toEqual(printed);
  });
});
