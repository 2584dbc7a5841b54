import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { join } from 'node:path';
import { afterAll, expect, test } from 'vitest';
import { launch } from '../support/chromium.ts';
import { ROOT, fieldwise } from '../support/cli.ts';
import { visit } from './browser.ts';

const server = spawn(process.execPath, [join(ROOT, 'dist/cli.js'), 'playground']);
const url = /http:\/\/127\.0\.0\.1:\d+\//.exec(String(await once(server.stdout, 'data')))![0];
const browser = await launch();
afterAll(async () => {
  server.kill();
  await browser.close();
});

async function lesson(title, steps) {
  const page = await visit(browser, [url, `${url}app.js`]);
  await page.getByLabel('Example').selectOption({ label: title });
  const press = async (name) => {
    await page.getByRole('button', { name }).click();
    await page.evaluate('new Promise(requestAnimationFrame)');
  };
  for (let step = 0; step < steps; step++) await press('Send');
  const ownersOf = (text) => page.locator('#live .line', { hasText: text }).locator('.owner').allTextContents();
  return { page, press, ownersOf, outcome: () => page.locator('#outcome').innerText() };
}

test("the autoscaler's replicas conflict, and each way out ends with other owners", async () => {
  const { press, ownersOf, outcome } = await lesson("The autoscaler's replicas", 3);
  expect(await outcome()).toContain('.spec.replicas is owned by kube-controller-manager');
  await press('Force it');
  expect(await ownersOf('replicas: 2')).toEqual(['ci']);
  await press('Undo');
  await press('Cede it');
  expect(await ownersOf('replicas: 5')).toEqual(['kube-controller-manager']);
  expect(await outcome()).toContain('restarts pods');
  await press('Undo');
  await press('Share it');
  expect(await ownersOf('replicas: 5')).toEqual(['ci', 'kube-controller-manager']);
});

test('a variable added by hand outlives a forced apply', async () => {
  const { press, ownersOf } = await lesson('A hand edit', 3);
  await press('Force it');
  expect(await ownersOf('value: info')).toEqual(['ci']);
  expect(await ownersOf('name: TRACE')).toEqual(['kubectl-edit']);
});

test('the move from client-side apply deletes the dropped key', async () => {
  const { ownersOf, outcome } = await lesson('The move from client-side apply', 2);
  expect(await outcome()).toMatch(/removed \.data\.size/);
  expect(await ownersOf('colour: blue')).toEqual(['kubectl']);
});

test('a broken manifest gets its line, and pasted text stays text', async () => {
  const { page, press } = await lesson('A hand edit', 0);
  await page.getByLabel('Manifest').fill('kind: ConfigMap\ndata: [');
  await press('Send');
  expect(await page.getByRole('alert').textContent()).toMatch(/^manifest:2: not valid YAML/);
  await page
    .getByLabel('Manifest')
    .fill('{apiVersion: v1, kind: ConfigMap, metadata: {name: a}, data: {a: "<img src=x>"}}');
  await press('Send');
  expect(await page.locator('#live').innerText()).toContain('<img src=x>');
});

test('a pasted manifest stays in the form, to be sent as another manager, by keyboard alone', async () => {
  const { page, ownersOf } = await lesson('A hand edit', 0);
  const pasted = '{apiVersion: v1, kind: ConfigMap, metadata: {name: a}, data: {level: info}}';
  const keys = async (...names) => {
    for (const name of names)
      await page.keyboard.press(name).then(() => page.evaluate('new Promise(requestAnimationFrame)'));
  };
  await page.getByLabel('Manifest').fill(pasted);
  await keys('Control+Enter', 'Tab', 'o', 'p', 's', 'Enter');
  expect(await page.getByLabel('Manifest').inputValue()).toBe(pasted);
  expect(await ownersOf('level: info')).toEqual(['ci', 'ops']);

  await keys('Shift+Tab', 'Shift+Tab', 'Enter', 'Enter');
  expect(await page.locator('#story').textContent()).toMatch(/^Step 1 of/);
  expect(await page.evaluate('document.activeElement.id')).toBe('send');
});

test('the server has only its two files, and a taken port is explained', async () => {
  expect((await fetch(`${url}../package.json`)).status).toBe(404);
  const second = await fieldwise(['playground', '--port', new URL(url).port]);
  expect(second).toMatchObject({ code: 2, stderr: expect.stringContaining('EADDRINUSE') });
});
