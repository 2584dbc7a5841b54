import { existsSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import { type Browser, chromium } from 'playwright-core';
import { expect, onTestFinished } from 'vitest';

const NAMES = ['chromium', 'chromium-browser', 'google-chrome'];
const QUIET = [
  '--disable-gpu',
  '--disable-quic',
  '--no-first-run',
  '--disable-background-networking',
  '--disable-component-update',
  '--disable-sync',
];

/** Starts the Chromium that CHROMIUM names, or the one on the PATH. */
export function launch(): Promise<Browser> {
  const onPath = (process.env['PATH'] ?? '').split(delimiter).flatMap((dir) => NAMES.map((name) => join(dir, name)));
  const executablePath = process.env['CHROMIUM'] ?? onPath.find((path) => existsSync(path));
  if (!executablePath) throw new Error('These tests need Chromium: install it, or set CHROMIUM to its path.');
  return chromium.launch({ executablePath, args: QUIET });
}

/** Opens a page. The test fails if that logs an error, or asks for anything but these addresses. */
export async function visit(browser: Browser, [url, ...others]: string[], options = {}) {
  const page = await browser.newPage({ viewport: { width: 1280, height: 900 }, ...options });
  const faults: string[] = [];
  page.on('console', (message) => message.type() === 'error' && faults.push(message.text()));
  page.on('pageerror', (error) => faults.push(error.message));
  await page.route('**/*', (route) => {
    if ([url, ...others].includes(route.request().url())) return route.continue();
    faults.push(`request for ${route.request().url()}`);
    return route.abort();
  });
  onTestFinished(async () => {
    await page.close();
    expect(faults).toEqual([]);
  });
  await page.goto(url);
  return page;
}
