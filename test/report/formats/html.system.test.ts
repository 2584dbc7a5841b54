import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { afterAll, afterEach, describe, expect, test } from 'vitest';
import { render } from '../../../src/report/render.ts';
import { HOSTILE, mixedPlan } from '../hostile.ts';
import { launch } from '../../support/chromium.ts';
import { fieldwise, folder } from '../../support/cli.ts';
import { configMap, deployment } from '../../workflows/diff/sets.ts';
import { visit } from '../../support/browser.ts';
import * as library from '../../../src/library/index.ts';

const browser = await launch();
afterAll(() => browser.close());

const WIDE = { width: 1280, height: 900 };
const addressOf = (html) => pathToFileURL(join(folder({ 'report.html': html }), 'report.html')).href;

// The tests share one page. Each fails if that logs an error, or asks for anything but a report.
const page = await browser.newPage();
const faults: string[] = [];
page.on('console', (message) => message.type() === 'error' && faults.push(message.text()));
page.on('pageerror', (error) => faults.push(error.message));
page.on('request', (request) => !/^file:.*\/report\.html/.test(request.url()) && faults.push(request.url()));
afterEach(() => expect(faults.splice(0)).toEqual([]));

async function open(html, viewport = WIDE) {
  await page.setViewportSize(viewport);
  await page.goto(addressOf(html));
}
const mixed = render(await mixedPlan(), 'html');
const shown = () => page.locator('section:not([hidden]) .item:not([hidden]) code').allTextContents();

test("a manifest's text stays text", async () => {
  await open(mixed);
  expect(await page.title()).toBe('fieldwise plan');
  expect(await page.locator('img, a:not([href^="#"]), script').count()).toBe(1);
  expect(await shown()).toContain(`Thing default/${HOSTILE[0]}`);
});

test('search, filters and folding work from the keyboard alone', async () => {
  await open(mixed);
  await page.keyboard.press('/');
  await page.keyboard.type('deployment');
  expect(await shown()).toEqual(['Deployment default/contested', 'Deployment default/rolls']);
  for (let press = 0; press < 4; press++) await page.keyboard.press('Tab');
  await page.keyboard.press('Space');
  expect(await shown()).toEqual(['Deployment default/rolls']);
  expect(await page.locator('output').textContent()).toMatch(/^1 of \d+ shown$/);

  const item = page.locator('.item', { hasText: 'default/rolls' });
  const [old, now] = [await item.locator('del').boundingBox(), await item.locator('ins').boundingBox()];
  expect(await item.locator('del, ins').allTextContents()).toEqual(['app:1', 'app:2']);
  expect(now!.y).toBe(old!.y);
  await item.locator('summary').press('Enter');
  expect(await item.locator('del').isVisible()).toBe(false);
});

test('a review finds and counts each object that shares an item', async () => {
  const plan = await mixedPlan();
  const rolls = plan.objects.find(({ name }) => name === 'rolls');
  const apps = Array.from('abcdefghij').map((name) => ({
    ...Object.fromEntries(['errors', 'warnings', 'caveats', 'leftBehind', 'baseFaults'].map((key) => [key, []])),
    cluster: 'prod',
    kind: 'Kustomization',
    namespace: 'flux-system',
    name,
    status: 'changed',
    reached: true,
    objects: [{ ...rolls, name: `web-${name}` }],
  }));
  await open(render({ ...plan, kind: 'review', base: 'a', head: 'b', apps } as any, 'html'));
  await page.locator('[name=q]').fill('deploy/web-j');
  expect(await shown()).toEqual(['Deployment default/web-a in Kustomization flux-system/a']);
  expect(await page.locator('output').textContent()).toBe('10 of 10 shown');
  expect(await page.locator('mark', { hasText: 'web-j' }).isVisible()).toBe(true);
});

test('a report of 2,000 objects opens, and finds one of them', async () => {
  await open(render(await mixedPlan(2000), 'html'));
  expect(await page.locator('details[open]').count()).toBeLessThanOrEqual(25);
  await page.getByLabel('Search').fill('filler-1999');
  expect(await shown()).toEqual(['ConfigMap default/filler-1999']);
  await page.locator('.item:not([hidden]) summary').press('Enter');
  expect(await page.locator('.item:not([hidden]) ins').innerText()).toBe('new');
});

describe('far down a long report', () => {
  const report = async () => {
    const manifests = (value) =>
      [...Array(400).keys()].map((index) => ({
        apiVersion: 'v1',
        kind: 'ConfigMap',
        metadata: { name: `c${String(index).padStart(3, '0')}` },
        data: { value: index === 399 ? value : value.slice(0, 3) },
      }));
    return library.render(await library.diff(manifests('old'), manifests(`new "</noscript>${HOSTILE[0]}`)), 'html');
  };

  test('the search reads values that are not drawn yet, and they stay text', async () => {
    await open(await report());
    await page.getByLabel('Search').fill('class');
    expect(await shown()).toEqual([]);
    await page.getByLabel('Search').fill('"</noscript>');
    expect(await shown()).toEqual(['ConfigMap default/c399']);
    await page.getByRole('button', { name: 'Unfold all' }).click();
    expect(await page.locator('.item:not([hidden]) ins').innerText()).toContain('<img src=x');
    expect(await page.locator('img').count()).toBe(0);
  });

  test('it can be read where scripts are off', async () => {
    const page = await visit(browser, [addressOf(await report())], { javaScriptEnabled: false });
    expect(await page.locator('.item').last().locator('ins').textContent()).toContain('<img src=x');
  });

  test('the filters never cover the object that has the focus', async () => {
    await open(await report(), { width: 800, height: 500 });
    await page.locator('summary').nth(100).focus();
    for (let press = 0; press < 12; press++) {
      await page.keyboard.press('Shift+Tab');
      const [bar, focused] = [await page.locator('nav').boundingBox(), await page.locator(':focus').boundingBox()];
      expect(focused!.y).toBeGreaterThanOrEqual(bar!.y + bar!.height);
    }
  });
});

test('blame says who owns a line or where it comes from, and filters by manager', async () => {
  await open((await fieldwise(['blame', '-f', 'examples/plan/live.yaml', '-o', 'html'])).stdout);
  const beside = (text) => page.locator('.line', { hasText: text }).first().locator('.who').textContent();
  expect([await beside('replicas: 5'), await beside('dnsPolicy')]).toEqual(['kube-controller-manager', '(default)']);
  const colours = await page.evaluate(
    '[...document.querySelectorAll(".legend .owner")].map((one) => getComputedStyle(one).backgroundColor)',
  );
  expect(new Set(colours as string[]).size).toBe(2);
  await page.getByLabel('Manager').selectOption({ label: 'kube-controller-manager' });
  expect(await shown()).toEqual(['Deployment shop/web']);
  const lines = await page.locator('.item:not([hidden]) .blamed:not([hidden])').allTextContents();
  expect(lines).toEqual(['spec:', '  replicas: 5kube-controller-manager']);
  await page.getByLabel('Manager').selectOption('');
  await page.getByLabel('Search').fill('.spec.replicas');
  expect(await page.locator('.found').first().textContent()).toContain('replicas: 5');
});

test('a page opens on an overview that links to each object, and its address holds the filters', async () => {
  await open(mixed);
  const overview = page.getByLabel('Overview');
  expect(await overview.innerText()).toMatch(
    /Refused \(\d\)[^]*contested[^]*Restarts pods \(1\)\s+Deployment default\/rolls/,
  );
  const box = (await overview.boundingBox())!;
  expect(box.y + box.height).toBeLessThan(900);
  const large = page.locator('.item', { hasText: 'default/texts' });
  expect(await large.getAttribute('open')).toBeNull();

  await page.getByLabel('Kind').selectOption('ConfigMap');
  await page.getByLabel('Search').fill('text');
  await page.getByLabel('Created').uncheck();
  const filtered = ['ConfigMap default/texts'];
  expect([await shown(), new URL(page.url()).hash]).toEqual([filtered, '#q=text&kind=ConfigMap&hide=Created']);
  await overview.getByRole('link', { name: 'rolls' }).click();
  await page.locator('.item:target', { hasText: 'default/rolls' }).waitFor();
  expect(await page.getByLabel('Search').inputValue()).toBe('');
  for (const go of [() => page.goBack(), () => page.reload()]) {
    await go();
    await expect.poll(shown).toEqual(filtered);
    expect(await page.getByLabel('Kind').inputValue()).toBe('ConfigMap');
  }
  await large.getByLabel('Link to this object').click();
  await page.reload();
  expect([new URL(page.url()).hash, await large.getAttribute('open')]).toEqual(['#object=ConfigMap/default/texts', '']);
});

test('a diff names its inputs, finds names before contents, and keeps text as written', async () => {
  const side = (image, hosts, script) => [
    configMap('about', { owner: `the web team of ${image}`, hosts, script }),
    deployment('web', { image }),
  ];
  const cwd = folder({
    'old.yaml': library.stringify(side('shop:1', 'a\nb\n', 'one\r\ntwo\r\n')),
    'new.yaml': library.stringify([
      ...side('shop:2', 'a\n::1 localhost\nb \n', 'one\r\nthree\r\n'),
      configMap('web-new', { color: 'teal' }),
    ]),
  });
  await open((await fieldwise(['diff', 'old.yaml', 'new.yaml', '-o', 'html'], { cwd })).stdout);
  expect(await page.locator('.inputs').innerText()).toBe('Left: old.yaml Right: new.yaml');
  expect(await page.locator('.item', { hasText: 'default/about' }).locator('ins p').allTextContents()).toEqual([
    '::1 localhost',
    'b ',
    'the web team of shop:2',
    'three',
  ]);
  expect(await page.locator('main').innerText()).not.toContain('\\u');
  expect(await page.locator('ins .blank').isVisible()).toBe(true);
  expect(await page.locator('ins b').first().textContent()).toBe('2');

  const find = async (query) => (await page.getByLabel('Search').fill(query), shown());
  expect(await find('web')).toEqual(['Deployment default/web', 'ConfigMap default/web-new', 'ConfigMap default/about']);
  expect(await page.locator('mark').allTextContents()).toEqual(Array(5).fill('web'));
  expect(await find('deployment/web')).toEqual(['Deployment default/web']);
  expect(await find('spec.template.spec.containers.image')).toEqual(['Deployment default/web']);
  expect(await find('teal')).toEqual(['ConfigMap default/web-new']);
  expect(await page.locator('pre mark').isVisible()).toBe(true);
  expect(await find('nowhere')).toEqual([]);
  await page.getByText('No object matches').getByRole('link').click();
  await expect
    .poll(() => shown())
    .toEqual(['Deployment default/web', 'ConfigMap default/about', 'ConfigMap default/web-new']);

  await page.setViewportSize({ width: 360, height: 700 });
  const [old, now] = await Promise.all(['del', 'ins'].map((tag) => page.locator(tag).first().boundingBox()));
  expect([now!.x, now!.y]).toEqual([old!.x, old!.y + old!.height]);
});

test("audit's further fields unfold, and its filter keeps a finding that names the manager", async () => {
  const finding = (name, manager, message, fields: string[] = []) => ({
    apiVersion: 'v1',
    kind: 'ConfigMap',
    namespace: 'shop',
    name,
    code: 'HAND_EDIT',
    severity: 'warning',
    managers: [manager],
    message,
    fields,
    fieldCount: fields.length,
    steps: [],
    caveats: [],
  });
  const { stdout } = await fieldwise(['audit', '--live', 'examples/plan/live.yaml', '-o', 'json']);
  const findings = [
    finding(
      'a',
      'ci',
      'ci left fields behind',
      'a b c d e f g h i'.split(' ').map((key) => `.data.${key}`),
    ),
    finding('b', 'kubectl-edit', "kubectl-edit changed ci's fields"),
    finding('c', 'kubectl-edit', 'kubectl-edit changed the fields of ci-old'),
  ];
  await open(render({ ...JSON.parse(stdout), findings }, 'html'));
  expect(await page.getByText('.data.i').isVisible()).toBe(false);
  await page.getByText('and 4 more').click();
  expect(await page.getByText('.data.i').isVisible()).toBe(true);
  await page.getByLabel('Manager').selectOption('ci');
  expect(await shown()).toEqual(['ConfigMap shop/a', 'ConfigMap shop/b']);
});

test('a phone shows a conflict in a few lines, with no sideways scrolling', async () => {
  await open(mixed, { width: 360, height: 700 });
  expect((await page.locator('.line', { hasText: 'conflict:' }).boundingBox())!.height).toBeLessThan(100);
  expect(await page.evaluate('document.documentElement.scrollWidth')).toBe(360);
});

test.each([
  ['diff examples/diff/before.yaml examples/diff/after.yaml', 'shop/web:1.5'],
  ['plan -f examples/plan/app.yaml --live examples/plan/live.yaml', 'Ways out'],
  ['blame -f examples/plan/live.yaml', 'replicas: 5'],
  ['audit --live test/agreement/cases/fixtures/former-applier-keeps-field/live.yaml', 'old-pipeline'],
])('%s makes a page, light and dark', async (command, text) => {
  const { stdout } = await fieldwise([...command.split(' '), '-o', 'html']);
  expect(stdout).not.toMatch(/made-up-key|bWFkZS11cC1rZXk/);
  await open(stdout);
  const backgrounds = new Set();
  for (const colorScheme of ['light', 'dark'] as const) {
    await page.emulateMedia({ colorScheme });
    expect(await page.locator('main').innerText()).toContain(text);
    backgrounds.add(await page.evaluate('getComputedStyle(document.body).backgroundColor'));
  }
  expect(backgrounds.size).toBe(2);
});
