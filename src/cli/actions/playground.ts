import { serveFiles } from '../../io/file-server.ts';
import { print } from '../terminal.ts';

/** Serves the page until the user stops it. */
export async function runPlayground(port = 0): Promise<void> {
  // This code is built into dist/chunks/.
  const file = (name: string): URL => new URL(`../playground/${name}`, import.meta.url);
  const url = await serveFiles(port, {
    '/': { file: file('index.html'), type: 'text/html' },
    '/app.js': { file: file('app.js'), type: 'text/javascript' },
  });
  print(`The playground is at ${url}\nPress Ctrl-C to stop.\n`);
}
