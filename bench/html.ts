import { spawnSync } from 'node:child_process';
import { closeSync, openSync, readFileSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import type { Browser, Page } from 'playwright-core';
import { launch } from '../test/support/chromium.ts';
import { built } from './measure.ts';
import { writeAllChanged, writeWorkload } from './workload.ts';

const OBJECTS = 5000;
const ROUNDS = 3;
const SCROLLED_FRAMES = 120;

/** Notes, for each key, the time until the frame that answers it has been drawn. */
const STOPWATCH = `
  window.painted = () => new Promise((resolve) => requestAnimationFrame(() => setTimeout(() => resolve(performance.now()))));
  addEventListener('keydown', ({ timeStamp }) => (window.pressed = timeStamp), true);
  addEventListener('keyup', () => (window.delay = painted().then((now) => now - pressed)), true);`;

/** Scrolls as a fast wheel does, from the middle of the page, and gives the length of each frame. */
const SCROLL = `(async () => {
  scrollTo(0, document.documentElement.scrollHeight / 2);
  const times = [await painted()];
  while (times.length <= ${SCROLLED_FRAMES}) {
    scrollBy(0, 100);
    times.push(await new Promise(requestAnimationFrame).then(() => performance.now()));
  }
  return times.slice(1).map((time, index) => time - times[index]);
})()`;

/** What a reader does: the control, and the keys pressed on it. */
const DEEDS: Readonly<Record<string, readonly [selector: string, keys: readonly string[]]>> = {
  'the slowest of 20 keys in the search': [
    '[type=search]',
    [...'deployment'.split(''), ...Array<string>(10).fill('Backspace')],
  ],
  'the last filter, off or on': ['nav label:last-of-type input', ['Space', 'Space']],
  'opening the last object': ['section:last-of-type > :last-child > details:last-child > summary', ['Enter']],
  'unfolding all': ['nav button', ['Enter']],
};

/** In milliseconds. The CPU time is that of the page's main thread, and holds on a busy machine too. */
interface Timing {
  readonly wall: number;
  readonly cpu?: number;
}

/** Opens reports of 5,000 objects in Chromium, and uses them. */
export async function benchHtml(scratch: string): Promise<void> {
  const dir = writeWorkload(scratch, OBJECTS);
  const live = writeLive(dir);
  const reports = {
    plan: save(
      join(dir, 'plan.html'),
      'plan',
      '-f',
      writeAllChanged(join(dir, 'left.yaml')),
      '--live',
      live,
      '-o',
      'html',
    ),
    blame: save(join(dir, 'blame.html'), 'blame', '-f', live, '-o', 'html'),
  };
  const browser = await launch();
  try {
    for (const [name, file] of Object.entries(reports)) {
      const size = (statSync(file).size / 2 ** 20).toFixed(1);
      console.log(`\n${name} of ${OBJECTS} objects as HTML, ${size} MB, in Chromium ${browser.version()} with no GPU`);
      const rounds: Map<string, Timing>[] = [];
      while (rounds.length < ROUNDS) rounds.push(await use(browser, file));
      for (const what of rounds[0]?.keys() ?? []) {
        const median = (key: keyof Timing, unit: string): string => {
          const value = rounds.flatMap((round) => round.get(what)?.[key] ?? []).sort((a, b) => a - b)[ROUNDS >> 1];
          return value === undefined ? '' : `${value.toFixed(0).padStart(7)} ${unit}`;
        };
        console.log(`  ${what.padEnd(44)}${median('wall', 'ms')}${median('cpu', 'ms CPU')}`);
      }
    }
  } finally {
    await browser.close();
  }
}

async function use(browser: Browser, file: string): Promise<Map<string, Timing>> {
  const page = await browser.newPage({ viewport: { width: 1280, height: 900 } });
  await page.addInitScript(STOPWATCH);
  const timed = await timerOf(page);
  const timings = new Map<string, Timing>();
  const loaded = await timed(() =>
    page.goto(pathToFileURL(file).href, { timeout: 0 }).then(() => page.evaluate('painted()')),
  );
  timings.set('first view', { wall: await page.evaluate('performance.getEntriesByType("paint").at(-1).startTime') });
  timings.set('all loaded, and the search works', loaded);

  const scroll = async (state: string): Promise<void> => {
    let frames: number[] = [];
    const { wall, cpu } = await timed(async () => {
      frames = await page.evaluate<number[]>(SCROLL);
      return frames.reduce((sum, length) => sum + length);
    });
    timings.set(`scrolling ${state}, the mean frame`, { wall: wall / frames.length, cpu: cpu / frames.length });
    timings.set(`scrolling ${state}, the longest frame`, { wall: Math.max(...frames) });
  };
  await scroll('folded');
  for (const [what, [selector, keys]] of Object.entries(DEEDS)) {
    await page.evaluate(`document.querySelector('${selector}').focus(), painted().then(painted)`);
    const presses: Required<Timing>[] = [];
    for (const key of keys) presses.push(await timed(() => press(page, key)));
    timings.set(what, {
      wall: Math.max(...presses.map(({ wall }) => wall)),
      cpu: Math.max(...presses.map(({ cpu }) => cpu)),
    });
  }
  await scroll('unfolded');
  await page.close();
  return timings;
}

/** Gives a function that adds the CPU time to a task, which itself gives its time on the page's clock. */
async function timerOf(page: Page): Promise<(task: () => Promise<number>) => Promise<Required<Timing>>> {
  const session = await page.context().newCDPSession(page);
  await session.send('Performance.enable', { timeDomain: 'threadTicks' });
  const used = async (): Promise<number> =>
    1000 *
    ((await session.send('Performance.getMetrics')).metrics.find(({ name }) => name === 'TaskDuration')?.value ?? NaN);
  return async (task) => {
    const before = await used();
    return { wall: await task(), cpu: (await used()) - before };
  };
}

async function press(page: Page, key: string): Promise<number> {
  await page.keyboard.press(key);
  return page.evaluate('delay');
}

/** The left side as a server would hold it, with its managedFields. */
function writeLive(dir: string): string {
  const [empty, file] = [join(dir, 'empty.yaml'), join(dir, 'live.json')];
  writeFileSync(empty, '');
  save(file, 'plan', '-f', join(dir, 'left.yaml'), '--live', empty, '-o', 'json');
  const { objects } = JSON.parse(readFileSync(file, 'utf8')) as { objects: { result?: object }[] };
  const items = objects.flatMap(({ result }) => result ?? []);
  writeFileSync(file, JSON.stringify({ apiVersion: 'v1', kind: 'List', items }));
  return file;
}

/** Runs fieldwise with its output going to a file, and gives that file. */
function save(file: string, ...args: readonly string[]): string {
  const [program = '', ...words] = built('cli', ...args, '--show-secrets');
  const output = openSync(file, 'w');
  const { status, stderr } = spawnSync(program, words, { stdio: ['ignore', output, 'pipe'] });
  closeSync(output);
  if (![0, 1, 3].includes(status ?? -1)) throw new Error(`${args[0]} exited with ${status}: ${String(stderr)}`);
  return file;
}
