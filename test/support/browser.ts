import type { Browser } from 'playwright-core';
import { expect, onTestFinished } from 'vitest';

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
