import { appendFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { createApiServer } from '../src/library/index.ts';
import type { JsonMap } from '../src/model/object/value.ts';
import { formatYamlStream } from '../src/model/yaml/write.ts';
import { PAST_LIMITS, REAL_INPUTS } from '../test/project/hostile/large.ts';
import { type Command, built, printFigures, sideBySide } from './measure.ts';

const SMALL_HEAP = { NODE_OPTIONS: '--max-old-space-size=512' };
const HUGE_DOCUMENTS = { YAML: { start: 'a:\n', item: '- x\r\n' }, JSON: { start: '[', item: '[1],' } };

/** How soon input past each limit is refused, and how each command grows with large input below them. */
export async function benchLimits(scratch: string): Promise<void> {
  const write = (name: string, text: string): string => {
    writeFileSync(join(scratch, name), text);
    return join(scratch, name);
  };
  for (const [name, { text, command }] of Object.entries(PAST_LIMITS)) {
    const words = built('cli', ...command, write('past.yaml', text()));
    printFigures(`Refusing ${name}`, sideBySide([{ name: command[0] ?? '', words, exits: [2], env: SMALL_HEAP }], 3));
  }
  benchHugeDocuments(scratch);
  for (const [name, { objects }] of Object.entries(REAL_INPUTS)) {
    const commandsAt = async (share: number): Promise<Command[]> => {
      const saved = (value: string): string => write(`${value}-${share}.yaml`, formatYamlStream(objects(value, share)));
      const [before, after] = [saved('old'), saved('new')];
      return commandsOn(before, after, write(`live-${share}.yaml`, await applied(objects('old', share))));
    };
    const [whole, tenth] = [sideBySide(await commandsAt(1), 1), sideBySide(await commandsAt(0.1), 1)];
    console.log(`\nReading ${name}, and a tenth of it`);
    for (const [index, { name: command, cpuSeconds, megabytes }] of whole.entries()) {
      const growth = cpuSeconds / (tenth[index]?.cpuSeconds ?? NaN);
      const figures = `${cpuSeconds.toFixed(2)} s CPU`.padStart(14) + `${megabytes.toFixed(0)} MB`.padStart(10);
      console.log(`  ${command.padEnd(34)}${figures}   ${growth.toFixed(1)} times the CPU`);
    }
  }
}

/** How soon one document of far more than the limit is refused. Its size should make no difference. */
function benchHugeDocuments(scratch: string): void {
  const file = join(scratch, 'huge.yaml');
  const piped = ['sh', '-c', 'cat "$0" | "$@"', file];
  const commands = ['rewrite', 'defaults'].flatMap((command) => [
    { name: `${command}, from a file`, words: built('cli', command, '-f', file) },
    { name: `${command}, from a pipe`, words: [...piped, ...built('cli', command, '-f', '-')] },
  ]);
  for (const [format, { start, item }] of Object.entries(HUGE_DOCUMENTS)) {
    for (const megabytes of [500, 1500]) {
      writeFileSync(file, start);
      const megabyte = Buffer.alloc(1e6, item);
      for (let written = 0; written < megabytes; written++) appendFileSync(file, megabyte);
      const refusing = commands.map((command) => ({ ...command, exits: [2], env: SMALL_HEAP }));
      printFigures(`Refusing ${megabytes} MB of ${format} in one document`, sideBySide(refusing, 3));
    }
  }
  rmSync(file);
}

/** The objects as a server would hold them, if it took requests of any size. */
async function applied(objects: readonly object[]): Promise<string> {
  const server = await createApiServer();
  return formatYamlStream(objects.map((object) => server.apply(object, { fieldManager: 'kubectl' }) as JsonMap));
}

function commandsOn(before: string, after: string, live: string): Command[] {
  const plan = ['plan', '-f', after, '--live', live];
  return Object.entries({
    diff: ['diff', before, after],
    'diff -o html': ['diff', before, after, '-o', 'html'],
    'diff --suggest-rules': ['diff', before, after, '--suggest-rules'],
    plan,
    'plan -o markdown': [...plan, '-o', 'markdown'],
    'plan --server-side=false': [...plan, '--server-side=false'],
    'plan --client argocd': [...plan, '--client', 'argocd'],
    'plan --client flux': [...plan, '--client', 'flux'],
    'helm plan': ['helm', 'plan', 'web', '--manifest', after, '--live', live, '--take-ownership', '--force-conflicts'],
    defaults: ['defaults', '-f', after],
    'defaults --strip': ['defaults', '-f', after, '--strip'],
    rewrite: ['rewrite', '-f', after],
    blame: ['blame', '-f', live],
    why: ['why', '-f', live, '.*'],
    extract: ['extract', '-f', live],
    audit: ['audit', '--live', live],
  }).map(([name, args]) => ({ name, words: built('cli', ...args), exits: [0, 1, 3], env: SMALL_HEAP }));
}
