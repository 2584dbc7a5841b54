import { type Command, InvalidArgumentError } from 'commander';
import { print } from '../terminal.ts';

/** Reads a file of dist/, which a standalone program carries inside. scripts/launcher.cjs provides it. */
declare function readBuiltFile(path: string): Buffer;

const HELP = `
The page holds the whole model, so nothing that you type leaves the browser.

Examples:
  fieldwise playground --port 8080`;

export function addPlayground(program: Command): void {
  program
    .command('playground')
    .description('serve a page on which to try applies and watch ownership')
    .option('--port <number>', 'the port on 127.0.0.1 (default: any free one)', port)
    .addHelpText('after', HELP)
    .action(async (flags: { readonly port?: number }) => {
      const { serveFiles } = await import('../../io/files/server.ts');
      const file = (name: string): Buffer => readBuiltFile(`playground/${name}`);
      const url = await serveFiles(flags.port ?? 0, {
        '/': { file: file('index.html'), type: 'text/html' },
        '/app.js': { file: file('app.js'), type: 'text/javascript' },
        '/style.css': { file: file('style.css'), type: 'text/css' },
      });
      print(`The playground is at ${url}\nPress Ctrl-C to stop.\n`);
    });
}

function port(word: string): number {
  if (/^\d+$/.test(word) && Number(word) < 2 ** 16) return Number(word);
  throw new InvalidArgumentError('It must be a whole number below 65536.');
}
