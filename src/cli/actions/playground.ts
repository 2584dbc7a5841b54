import { join } from 'node:path';
import { serveFiles } from '../../io/files/server.ts';
import { print } from '../terminal.ts';

/** Serves the page until the user stops it. */
export async function runPlayground(port = 0): Promise<void> {
  // This code is built into dist/main.js.
  const file = (name: string): string => join(import.meta.dirname, 'playground', name);
  const url = await serveFiles(port, {
    '/': { file: file('index.html'), type: 'text/html' },
    '/app.js': { file: file('app.js'), type: 'text/javascript' },
  });
  print(`The playground is at ${url}\nPress Ctrl-C to stop.\n`);
}
