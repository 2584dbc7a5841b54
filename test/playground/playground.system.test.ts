import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { join } from 'node:path';
import { deflateSync } from 'node:zlib';
import { afterAll, expect, onTestFinished, test } from 'vitest';
import { launch } from '../support/chromium.ts';
import { ROOT, fieldwise } from '../support/cli.ts';

const server = spawn(process.execPath, [join(ROOT, 'dist/cli.js'), 'playground']);
const url = /http:\/\/127\.0\.0\.1:\d+\//.exec(String(await once(server.stdout, 'data')))![0];
const browser = await launch();
afterAll(async () => {
  server.kill();
  await browser.close();
});

const WIDE = { width: 1280, height: 900 };
const PHONE = { width: 375, height: 667 };
const AUTOSCALER = "The autoscaler's replicas";
const OWN = 'Your own manifests';
const WEB = 'apiVersion: apps/v1\nkind: Deployment\nmetadata:\n  name: web\n';
const configMap = (data) => `apiVersion: v1\nkind: ConfigMap\nmetadata:\n  name: a\ndata:\n  ${data}\n`;

// The tests share one tab, since a new one costs more than most of them do.
const page = await browser.newPage({ permissions: ['clipboard-read', 'clipboard-write'] });
page.setDefaultTimeout(10_000);
const faults = [];
page.on('console', (message) => message.type() === 'error' && faults.push(message.text()));
page.on('pageerror', (error) => faults.push(error.message));
page.on('request', (request) => {
  if (
    ![url, `${url}app.js`, `${url}style.css`].includes(request.url().replace(/#.*/, '')) &&
    !request.url().startsWith('data:')
  )
    faults.push(`request for ${request.url()}`);
});
await page.goto(url);

const text = (selector) => page.locator(selector).innerText();
const eventually = (read) => expect.poll(read, { timeout: 10_000 });
const editor = page.locator('.cm-content');
const manifest = async () => (await page.locator('.cm-line').allTextContents()).join('\n');
const choose = (label) => page.locator('#example').selectOption({ label });
const ownersOf = (line) => page.locator('#live .field', { hasText: line }).locator('.owner').allTextContents();
const marked = () => page.locator('.cm-line:has(.cm-lintRange-error)').allTextContents();

async function press(...names) {
  for (const name of names) await page.locator(`button:text-is("${name}"):enabled`).dispatchEvent('click');
}

async function type(content) {
  await editor.press('ControlOrMeta+a');
  await editor.evaluate((target, pasted) => {
    const clipboardData = new DataTransfer();
    clipboardData.setData('text/plain', pasted);
    target.dispatchEvent(new ClipboardEvent('paste', { clipboardData }));
  }, content);
}

async function send(content, { method, manager } = {}) {
  await type(content);
  if (method) await page.locator('#method').selectOption(method);
  if (manager) await page.locator('#manager').fill(manager);
  await press('Send');
  return text('#outcome');
}

/** Starts an example again, and sends some of its steps. The test fails if the page logs an error or asks for another file. */
async function start(title, steps = 0, viewport = WIDE) {
  onTestFinished(() => expect(faults.splice(0)).toEqual([]));
  await page.setViewportSize(viewport);
  await choose(title);
  await press('Start again');
  for (let step = 0; step < steps; step++) await press('Send');
}

/** Whether the first and the last line of an element are in the window, and not covered. */
const isInView = (selector) =>
  page.locator(selector).evaluate((target) => {
    const { left, top, bottom } = target.getBoundingClientRect();
    return [top + 4, bottom - 4].every((y) => target.contains(document.elementFromPoint(left + 10, y)));
  });

test('a conflict stands at its line, names no flag, and each way out ends with other owners', async () => {
  await start(AUTOSCALER, 3);
  expect(await text('#outcome')).toContain('Line 6 .spec.replicas is owned by kube-controller-manager');
  expect(await text('body')).not.toMatch(/--[a-z]|-o json/);
  expect(await marked()).toEqual(['  replicas: 2']);
  expect(await text('#outcome')).toContain('from 5 to 2');
  await press('Force it');
  expect(await ownersOf('replicas: 2')).toEqual(['ci']);
  expect(await text('.move')).toMatch(/from kube-controller-manager \(Update\) to ci \(Apply\):\s+\.spec\.replicas$/);
  await press('Undo', 'Cede it');
  expect(await ownersOf('replicas: 5')).toEqual(['kube-controller-manager']);
  expect(await text('#outcome')).toContain('its pods restart');
  await press('Undo', 'Undo', 'Send', 'Share it');
  expect(await ownersOf('replicas: 5')).toEqual(['ci', 'kube-controller-manager']);
});

test('a variable added by hand outlives a forced apply, and force is for one request', async () => {
  await start('A hand edit', 3);
  expect(await marked()).toEqual(['        - {name: LOG_LEVEL, value: info}']);
  await page.getByLabel('force conflicts').check();
  await press('Send');
  expect(await ownersOf('value: info')).toEqual(['ci']);
  expect(await ownersOf('name: TRACE')).toEqual(['kubectl-edit']);
  expect(await page.locator('#force').isChecked()).toBe(false);
  await press('Undo', 'Force it');
  expect(await page.locator('#force').isChecked()).toBe(false);
});

test('the move from client-side apply deletes the dropped key, and a patch drops nothing', async () => {
  await start('The move from client-side apply', 1);
  const patch = 'apiVersion: v1\nkind: ConfigMap\nmetadata:\n  name: settings\ndata:\n  colour: red\n';
  const patched = await send(patch, { method: 'patch', manager: 'kubectl-edit' });
  expect(patched).toContain('green -> red');
  expect(patched).not.toMatch(/stays|size/i);
  await press('Undo', 'Send');
  expect(await text('#outcome')).toContain('- .data.size');
  expect(await ownersOf('colour: blue')).toEqual(['kubectl']);
});

test('a misspelt field or kind is refused at its line, under patch and scale too', async () => {
  await start(AUTOSCALER, 1);
  for (const method of ['patch', 'scale']) {
    expect(await send(`${WEB}spec:\n  replcas: 3\n`, { method })).toMatch(/was refused\s+Line 6 \.spec\.replcas /);
    expect(await marked()).toEqual(['  replcas: 3']);
  }
  expect(await send(WEB)).toContain('.spec.replicas is required');
  const twoObjects = `${configMap('a: b')}---\n${WEB.replace('Deployment', 'Deploymnet')}`;
  expect(await send(twoObjects, { method: 'server-side' })).toMatch(/was refused\s+Line 8 .*Deploymnet/);
  expect(await text('body')).not.toMatch(/--[a-z]/);
});

test('only comments get a message, a namespace must exist, and one without owners is shown', async () => {
  await start(OWN);
  await send('# to do\n');
  expect(await text('#error')).toContain('The manifest has no object in it');
  const inShop = configMap('a: b').replace('name: a', 'name: a\n  namespace: shop');
  expect(await send(inShop)).toContain('the namespace shop does not exist');
  await send('apiVersion: v1\nkind: Namespace\nmetadata:\n  name: shop\n');
  expect(await text('#live')).toMatch(/Namespace shop\s+No manager owns any of its fields[^]*name: shop/);
  expect(await send(`${inShop}  a: c\n`)).toMatch(/same key twice[^]*was created/);
});

test('the ways out keep what was typed since the conflict, and every comment', async () => {
  await start(AUTOSCALER, 3);
  const edited = `# ours\n${await manifest()}`
    .replace('1.5', '1.6 # new')
    .replace('replicas: 2', 'replicas: 3 # enough');
  for (const [way, expected] of [
    ['Force it', edited],
    ['Share it', edited.replace('replicas: 3', 'replicas: 5')],
    ['Cede it', `# enough\n${edited.replace('  replicas: 3 # enough\n', '')}`],
  ]) {
    await type(edited);
    expect(await text('#outcome')).not.toContain('from 5 to 2');
    await press(way);
    expect(await manifest()).toBe(expected);
    expect(await ownersOf('image: shop/web:1.6')).toEqual(['ci']);
    await press('Undo');
  }
});

test('work outlives a change of example, a reload and Start again', async () => {
  await start(AUTOSCALER, 2);
  await type('# half a thought');
  await start('A hand edit');
  expect(await text('#live')).toBe('No object has been written yet.');
  await page.reload();
  await choose(AUTOSCALER);
  expect(await manifest()).toBe('# half a thought');
  expect(await ownersOf('replicas: 5')).toEqual(['kube-controller-manager']);
  await press('Start again', 'Redo', 'Redo');
  expect(await ownersOf('replicas: 5')).toEqual(['kube-controller-manager']);
  await page.getByLabel('Earlier drafts').selectOption({ index: 1 });
  expect(await manifest()).toBe('# half a thought');
});

test("Undo returns to the example's step, and the page works by keyboard alone", async () => {
  await start(AUTOSCALER);
  const step = await manifest();
  await type(configMap('level: info'));
  for (const key of ['ControlOrMeta+Enter', 'Tab', 'o', 'p', 's', 'Enter']) await page.keyboard.press(key);
  expect(await ownersOf('level: info')).toEqual(['ci', 'ops']);
  expect(await text('#story')).toContain('Press Undo 2 times to return to its step 1');
  await page.locator('#undo').press('Enter');
  await page.keyboard.press('Enter');
  expect([await manifest(), await page.locator('#manager').inputValue()]).toEqual([step, 'ci']);
  await page.keyboard.press('Enter');
  expect(await text('#story')).toMatch(/^Step 2 of 3/);
});

test("on a phone, the step's text, a refusal and an error come into view", async () => {
  await start(AUTOSCALER, 0, PHONE);
  for (let step = 0; step < 3; step++) {
    await page.locator('#send').click();
    expect([await isInView('#story'), await isInView('#outcome .card')]).toEqual([true, true]);
  }
  expect(await page.evaluate('document.documentElement.scrollWidth')).toBe(PHONE.width);
  await type(`${'# more\n'.repeat(60)}kind: ConfigMap\ndata: a: b\n`);
  await press('Cede it');
  expect(await text('#error')).toMatch(/^Nothing was sent\. Line 62: not valid YAML/);
  expect(await isInView('#error')).toBe(true);
  await eventually(marked).toEqual(['data: a: b']);
  expect(await page.locator('.cm-lineNumbers').innerText()).toContain('62');
});

test('0.5 and 500m are said to be equal where they are amounts, and only there', async () => {
  await start('Equal amounts that conflict', 2);
  expect(await text('#outcome')).toMatch(/same amount.*Write 500m/);
  await press('Share it');
  expect(await ownersOf('cpu: 500m')).toEqual(['ci', 'ops']);
  await send(configMap('cpu: 500m'));
  const conflict = await send(configMap('cpu: "0.5"'), { manager: 'ci' });
  expect(conflict).toContain('.data.cpu is owned by ops');
  expect(conflict).not.toContain('same amount');
});

test('a policy denies and pods are refused, until the manifest is mended', async () => {
  await start('A policy that denies', 2);
  expect(await text('#outcome')).toMatch(/was refused[^]*at most 5 replicas are allowed/);
  expect(await text('#live')).not.toContain('Deployment default/web');
  expect(await send((await manifest()).replace('replicas: 8', 'replicas: 5'))).toContain('was created');

  await start('Pods that are refused', 2);
  expect(await text('#outcome')).toMatch(/was created, but gets no new pods[^]*Its pods are refused.*privileged/);
  expect(await send((await manifest()).replace('true', 'false'))).not.toMatch(/refused|no new pods/);
});

test("a link restores the page beside the reader's own work, and its text stays text", async () => {
  const markup = '<img src=x>é';
  await start(AUTOSCALER, 1);
  await send(configMap(`a: ${markup}`), { method: 'server-side', manager: markup });
  await type('# not sent');
  const shared = await text('main');
  await press('Link', 'Copy a link');
  await page.getByText('Copied.').waitFor();
  const link = await page.evaluate('navigator.clipboard.readText()');
  expect(link.startsWith(`${url}#`)).toBe(true);

  await start(AUTOSCALER, 2);
  await page.goto('about:blank');
  await page.goto(link);
  await eventually(manifest).toBe('# not sent');
  expect(shared).toContain(await text('#live'));
  expect(await ownersOf(`a: ${markup}`)).toEqual([markup]);
  expect(await page.locator('main img[src=x]').count()).toBe(0);
  expect(page.url()).toBe(url);
  await choose(AUTOSCALER);
  expect(await text('#story')).toMatch(/^Step 3 of 3/);

  await press('Link');
  await page.locator('#link').fill(link.replace(url, 'http://127.0.0.1:1/'));
  await page.keyboard.press('Enter');
  await eventually(manifest).toBe('# not sent');
});

test('a link that is too large or damaged is refused, and changes nothing', async () => {
  await start(AUTOSCALER, 1);
  const request = { manifest: configMap('a: b'), manager: 'ci', method: 'server-side' };
  const fragment = (work) =>
    `#v1.${deflateSync(JSON.stringify({ example: OWN, sent: [], undone: [], draft: request, ...work })).toString('base64url')}`;
  for (const [hash, message] of [
    [fragment({ draft: { ...request, manifest: ' '.repeat(20e6) } }), 'at most 100 requests and 256 KiB'],
    [fragment({}).slice(0, -9), 'cut short'],
    [fragment({ sent: Array(101).fill(request) }), 'at most 100 requests'],
    [fragment({ draft: { ...request, method: 'other' } }), "not a playground's"],
    [fragment({ sent: [{ ...request, manifest: 'a: [' }] }), 'not valid YAML'],
  ]) {
    await page.evaluate((one) => void (location.hash = one), hash);
    await eventually(() => text('#link-error')).toContain(message);
    expect(await text('#story')).toMatch(/^Step 2 of 3/);
  }
});

test('the server has only its own files, and a taken port is explained', async () => {
  expect((await fetch(`${url}../package.json`)).status).toBe(404);
  const second = await fieldwise(['playground', '--port', new URL(url).port]);
  expect(second).toMatchObject({ code: 2, stderr: expect.stringContaining('EADDRINUSE') });
});
