import { pipeline } from 'node:stream/promises';
import { writeOutputDir } from '../../io/output-dir.ts';
import { readRules } from '../../io/rule-files.ts';
import { streamSources } from '../../io/source-stream.ts';
import { createSpool } from '../../io/spool.ts';
import { FieldwiseError } from '../../model/errors/errors.ts';
import { formatYamlStream } from '../../model/yaml/write.ts';
import { describeHidden, describeStale, formatTodos } from '../../report/rules.ts';
import { type Rewriter, createRewriter } from '../../workflows/rewrite/rewrite.ts';
import { outputFiles } from '../../workflows/rules/output-names.ts';
import { parseTemplate } from '../../workflows/rules/template/parse.ts';
import type { RewriteFlags } from '../commands/rewrite.ts';
import { type ExitCode, EXIT } from '../exit.ts';
import { warn } from '../terminal.ts';
import { noObjects, readManifests } from './input.ts';

export async function runRewrite(flags: RewriteFlags): Promise<ExitCode> {
  const { filename, rules: ruleFiles = [], outputDir, outputTemplate } = flags;
  if (outputTemplate !== undefined && outputDir === undefined)
    throw new FieldwiseError('USAGE', '--output-template names files, so it needs --output-dir');
  const template = outputTemplate === undefined ? undefined : parseTemplate(outputTemplate);
  const rewriter = createRewriter(await readRules(ruleFiles), flags);
  if (outputDir === undefined) await printRewritten(filename, rewriter);
  else {
    const inputs = await readManifests(filename);
    writeOutputDir(outputDir, outputFiles(rewriter.rewrite(inputs), template), { inputs, keep: ruleFiles });
  }

  const { staleRules, todos, hidden } = rewriter.report();
  for (const message of describeStale(staleRules)) warn(message);
  if (flags.printTodo) process.stderr.write(formatTodos(todos));
  if (ruleFiles.length) process.stderr.write(`${describeHidden(hidden)}\n`);
  return flags.strict && staleRules.length ? EXIT.findings : EXIT.clean;
}

async function printRewritten(sources: readonly string[], rewriter: Rewriter): Promise<void> {
  const spool = createSpool();
  let [read, written] = [0, 0];
  for await (const batch of streamSources(sources)) {
    const objects = rewriter.rewrite(batch).map(({ object }) => object);
    spool.add((written && objects.length ? '---\n' : '') + formatYamlStream(objects));
    [read, written] = [read + batch.length, written + objects.length];
  }
  if (!read) throw noObjects(sources);
  // A reader that closes the pipe early is not a fault.
  await pipeline(spool.contents(), process.stdout, { end: false }).catch((error: NodeJS.ErrnoException) => {
    if (error.code !== 'EPIPE') throw error;
  });
}
