import { writeOutputDir } from '../io/output-dir.ts';
import { readRules } from '../io/rule-files.ts';
import { readSources } from '../io/sources.ts';
import { FieldwiseError } from '../manifest/errors.ts';
import { formatYamlStream } from '../manifest/yaml/write.ts';
import { describeHidden, describeStale, formatTodos } from '../report/rules.ts';
import { outputFiles } from '../rules/output-names.ts';
import { parseTemplate } from '../rules/template/parse.ts';
import { rewrite } from '../workflows/rewrite.ts';
import { EXIT, type ExitCode } from './exit.ts';
import { print, warn } from './terminal.ts';

export interface RewriteFlags {
  readonly filename: readonly string[];
  readonly rules?: readonly string[];
  readonly outputDir?: string;
  readonly outputTemplate?: string;
  readonly strict?: boolean;
  readonly printTodo?: boolean;
  readonly showSecrets?: boolean;
}

export async function runRewrite(flags: RewriteFlags): Promise<ExitCode> {
  const { filename, rules: ruleFiles = [], outputDir, outputTemplate } = flags;
  if (outputTemplate !== undefined && outputDir === undefined)
    throw new FieldwiseError('USAGE', '--output-template names files, so it needs --output-dir');
  const template = outputTemplate === undefined ? undefined : parseTemplate(outputTemplate);
  const rules = await readRules(ruleFiles);
  const inputs = await readSources(filename);
  if (inputs.length === 0)
    throw new FieldwiseError('NO_OBJECTS', `there are no objects in ${filename.join(', ')}`, {
      hint: 'In a folder, only files that end in .yaml, .yml or .json are read.',
    });

  const { manifests, staleRules, todos, hidden } = rewrite(inputs, rules, flags);
  if (outputDir === undefined) print(formatYamlStream(manifests.map(({ object }) => object)));
  else writeOutputDir(outputDir, outputFiles(manifests, template), { inputs, keep: ruleFiles });
  for (const stale of staleRules) warn(describeStale(stale));
  if (flags.printTodo) process.stderr.write(formatTodos(todos));
  if (ruleFiles.length) process.stderr.write(`${describeHidden(hidden)}\n`);
  return flags.strict && staleRules.length ? EXIT.findings : EXIT.clean;
}
