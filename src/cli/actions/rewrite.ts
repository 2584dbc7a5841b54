import { openOutputDir } from '../../io/files/output-dir.ts';
import { noObjects, streamSources } from '../../io/files/read.ts';
import { createSpool } from '../../io/files/spool.ts';
import { readRules } from '../../io/rule-files.ts';
import { FieldwiseError } from '../../model/errors/errors.ts';
import { describeHidden, describeStale, formatTodos } from '../../report/parts/rules.ts';
import { type ExitCode, EXIT } from '../../workflows/exit.ts';
import { formatManifest } from '../../workflows/rewrite/encrypted.ts';
import { type Rewriter, createRewriter } from '../../workflows/rewrite/rewrite.ts';
import { parseTemplate } from '../../workflows/rules/template/parse.ts';
import type { RewriteFlags } from '../commands/rewrite.ts';
import { printAll, warn } from '../terminal.ts';
import { warnOfInput } from './input.ts';
import { readInputFor, writeObjects } from './output-folder.ts';

export async function runRewrite(flags: RewriteFlags): Promise<ExitCode> {
  const { filename, rules: ruleFiles = [], outputDir, outputTemplate, overwrite } = flags;
  if (outputTemplate !== undefined && outputDir === undefined)
    throw new FieldwiseError('USAGE', '--output-template names files, so it needs --output-dir');
  const template = outputTemplate === undefined ? undefined : parseTemplate(outputTemplate);
  const rewriter = createRewriter(await readRules(ruleFiles), flags);
  if (outputDir === undefined) await printRewritten(filename, rewriter);
  else {
    const folder = openOutputDir(outputDir, { overwrite, keep: ruleFiles });
    const inputs = await readInputFor(folder, filename);
    const edits = inputs.map((before) => ({ before, after: rewriter.rewrite([before])[0]?.object }));
    await writeObjects(folder, filename, edits, template);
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
    warnOfInput(batch);
    const objects = rewriter.rewrite(batch).map(({ object }) => object);
    spool.add((written && objects.length ? '---\n' : '') + objects.map(formatManifest).join('---\n'));
    [read, written] = [read + batch.length, written + objects.length];
  }
  if (!read) throw noObjects(sources);
  await printAll(spool.contents());
}
