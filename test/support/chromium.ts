import { existsSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import { type Browser, chromium } from 'playwright-core';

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
  if (!executablePath) throw new Error('This needs Chromium: install it, or set CHROMIUM to its path.');
  return chromium.launch({ executablePath, args: QUIET });
}
