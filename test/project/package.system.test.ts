import { cpSync, mkdirSync, mkdtempSync, readFileSync, readdirSync, rmSync, symlinkSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { build } from 'esbuild';
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { launch } from '../support/chromium.ts';
import { ROOT, run } from '../support/cli.ts';
import { testPrograms, writeInputs } from '../support/installed.ts';
import { visit } from '../support/browser.ts';

const scratch = mkdtempSync(join(tmpdir(), 'fieldwise-package-'));
const [checkout, project, inputs] = ['checkout', 'project', 'inputs'].map((name) => join(scratch, name));
const browser = await launch();
afterAll(async () => {
  await browser.close();
  rmSync(scratch, { recursive: true, force: true });
});

async function succeeds(program, args, cwd = scratch) {
  // npm hands its own settings down to scripts, and they name this checkout.
  const env = Object.fromEntries(
    Object.keys(process.env)
      .filter((name) => /^npm_(?:config_(?:local_)?prefix|package_|lifecycle_)/.test(name))
      .map((name) => [name, undefined]),
  );
  const { code, stdout, stderr } = await run(program, args, { cwd, env });
  expect(code, stdout + stderr).toBe(0);
  return { stdout, stderr };
}

async function must(program, args, cwd = scratch) {
  const { stdout, stderr } = await succeeds(program, args, cwd);
  expect(stderr).not.toMatch(/install.scripts/);
  return stdout;
}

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
  await must('npm', ['pack'], checkout);
  const tarball = join(
    checkout,
    readdirSync(checkout).find((name) => name.endsWith('.tgz'))!,
  );
  mkdirSync(project);
  writeFileSync(join(project, 'package.json'), '{"type": "module"}');
  await must('npm', ['install', tarball], project);
  writeInputs(inputs);
});

test('packing leaves the checkout as it was', async () => {
  expect(await must('git', ['status', '--porcelain'], checkout)).toBe('');
});

describe('installed from a tarball', () => {
  const home = join(project, 'node_modules/fieldwise');
  const call = (line) =>
    run(join(project, 'node_modules/.bin', line.split(' ')[0]), line.split(' ').slice(1), { cwd: inputs });
  testPrograms(inputs, call);

  test('it has its licences, schemas and ClusterRole, and needs no other package', () => {
    expect(readFileSync(join(home, 'dist/THIRD-PARTY-LICENSES.txt'), 'utf8')).toMatch(/^commander \d[^]*^js-yaml \d/m);
    const files = readdirSync(home, { recursive: true, encoding: 'utf8' });
    expect(files).toEqual(expect.arrayContaining(['LICENSE', 'schemas', 'deploy/clusterrole.yaml']));
    expect(files.filter((name) => name.endsWith('.d.ts')).sort()).toEqual([
      'dist/lib/index.d.ts',
      'dist/lib/node.d.ts',
    ]);
    expect(readdirSync(join(project, 'node_modules')).filter((name) => name[0] !== '.')).toEqual(['fieldwise']);
  });
});

// A git URL has to be built, which npm warns of unless the user has allowed it.
test.each(['allowed', 'plain'])('installed from a git URL, %s, it runs the main job and has its types', async (how) => {
  const [prefix, url] = [join(scratch, how), `git+${pathToFileURL(checkout).href}`];
  const install = ['install', '--global', '--prefix', prefix, '--install-links', url];
  await (how === 'plain' ? succeeds('npm', install) : must('npm', [...install, `--allow-scripts=${url}`]));
  const args = 'plan -f plan/app.yaml --live plan/live.yaml'.split(' ');
  expect(await run(join(prefix, 'bin/fieldwise'), args, { cwd: inputs })).toMatchObject({
    code: 3,
    stdout: expect.stringContaining('1 in conflict'),
  });
  expect(readdirSync(join(prefix, 'lib/node_modules/fieldwise/dist/lib'))).toContain('index.d.ts');
});

describe("the library, in somebody else's strict project", () => {
  const examples = [...readFileSync(join(ROOT, 'docs/library.md'), 'utf8').matchAll(/^```ts\n([^]*?)^```/gm)].map(
    ([, code]) => code,
  );

  beforeAll(() => {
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
