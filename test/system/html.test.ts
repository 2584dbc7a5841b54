import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { afterAll, expect, test } from 'vitest';
import { render } from '../../src/report/render.ts';
import { PLAN_VIEWS } from '../../src/report/text/plan.ts';
import { HOSTILE, mixedPlan } from '../report/hostile.ts';
import { fieldwise, folder } from '../support/cli.ts';
import { launch, visit } from './browser.ts';

const browser = await launch();
afterAll(() => browser.close());

const open = (html, options?) =>
  visit(browser, [pathToFileURL(join(folder({ 'report.html': html }), 'report.html')).href], options);
const shown = (page) => page.locator('section:not([hidden]) .item:not([hidden]) code').allTextContents();

test("a manifest's text stays text", async () => {
  const page = await open(render(await mixedPlan(), PLAN_VIEWS, 'html'));
  expect(await page.title()).toBe('fieldwise plan');
  expect(await page.locator('img, a, script').count()).toBe(1);
  expect(await shown(page)).toContain(`Thing default/${HOSTILE[0]}`);
});

test('search, filters and folding work from the keyboard alone', async () => {
  const page = await open(render(await mixedPlan(), PLAN_VIEWS, 'html'));
  await page.keyboard.press('/');
  await page.keyboard.type('deployment');
  expect(await shown(page)).toEqual(['Deployment default/contested', 'Deployment default/rolls']);
  await page.keyboard.press('Tab');
  await page.keyboard.press('Space');
  expect(await shown(page)).toEqual(['Deployment default/rolls']);
  expect(await page.locator('output').textContent()).toMatch(/^1 of \d+ shown$/);

  const item = page.locator('.item', { hasText: 'default/rolls' });
  const [old, now] = [await item.locator('del').boundingBox(), await item.locator('ins').boundingBox()];
  expect(await item.locator('del, ins').allTextContents()).toEqual(['app:1', 'app:2']);
  expect(now!.y).toBe(old!.y);
  await item.locator('summary').press('Enter');
  expect(await item.locator('del').isVisible()).toBe(false);
});

test('a report of 5,000 objects opens, and finds one of them', async () => {
  const page = await open(render(await mixedPlan(5000), PLAN_VIEWS, 'html'));
  expect(await page.locator('details[open]').count()).toBeLessThanOrEqual(25);
  await page.getByLabel('Search').fill('filler-4999');
  expect(await shown(page)).toEqual(['ConfigMap default/filler-4999']);
});

test.each([
  ['diff examples/diff/before.yaml examples/diff/after.yaml', 'shop/web:1.5'],
  ['plan -f examples/plan/app.yaml --live examples/plan/live.yaml', 'Ways out'],
  ['blame -f examples/plan/live.yaml', 'replicas: 5'],
  ['audit --live test/cases/fixtures/former-applier-keeps-field/live.yaml', 'old-pipeline'],
])('%s makes a page, light and dark', async (command, text) => {
  const { stdout } = await fieldwise([...command.split(' '), '-o', 'html']);
  expect(stdout).not.toMatch(/made-up-key|bWFkZS11cC1rZXk/);
  const backgrounds = new Set();
  for (const colorScheme of ['light', 'dark']) {
    const page = await open(stdout, { colorScheme });
    expect(await page.locator('main').innerText()).toContain(text);
    backgrounds.add(await page.evaluate('getComputedStyle(document.body).backgroundColor'));
  }
  expect(backgrounds.size).toBe(2);
});
