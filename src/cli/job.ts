// What every command does around its job's entry: give it a host, and show what it returns.
import { existsSync } from 'node:fs';
import type { ClusterFlags } from '../io/cluster/options.ts';
import type { Format } from '../report/formats/names.ts';
import type { Layout, Report } from '../report/render.ts';
import type { ExitCode } from '../workflows/exit.ts';
import type { FullHost } from '../workflows/host.ts';
import { inform, print, progressLine, terminalPaint, warn } from './terminal.ts';

export type OutputFlags = Layout & { readonly output: Format };

/** How a command ended. */
export interface Ending {
  readonly exitCode: ExitCode;
  readonly report?: Report;
}

/** Sets the exit code. With `flags`, it also prints the report. A command that never calls it exits 0. */
export type Finish = (ending: Ending, flags?: OutputFlags) => Promise<void>;

/** Runs a job. A line of progress may be on the terminal until it ends, so print its result afterwards. */
export async function withHost<T>(
  flags: ClusterFlags & { readonly namespace?: string },
  job: (host: FullHost) => Promise<T>,
): Promise<T> {
  const { nodeHost } = await import('../io/host.ts');
  const { update, clear } = progressLine();
  const onClearLine = (say: typeof warn) => (message: string) => {
    clear();
    say(message);
  };
  const messages = { warn: onClearLine(warn), inform: onClearLine(inform), onProgress: update };
  return job(nodeHost(flags, messages)).finally(clear);
}

/** Prints a report in the format that `-o` names. */
export async function printReport(report: Report, flags: OutputFlags): Promise<void> {
  const { render } = await import('../report/render.ts');
  print(render(report, flags.output, { ...flags, paint: terminalPaint(), isFile: existsSync }));
}
