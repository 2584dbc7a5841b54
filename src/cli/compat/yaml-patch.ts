import { writeOutputDir } from '../../io/files/output-dir.ts';
import { FieldwiseError } from '../../model/errors/errors.ts';
import type { Manifest } from '../../model/object/identity.ts';
import { isSensitive } from '../../model/object/sensitive.ts';
import { isMap, listAt, stringAt, typeName } from '../../model/object/value.ts';
import { goText } from '../../model/yaml/go-text.ts';
import { checkSecretKeys } from '../../model/yaml/manifests.ts';
import { parseDataDocuments } from '../../model/yaml/read.ts';
import { yamlLines } from '../../model/yaml/write.ts';
import { printableLines } from '../../report/parts/printable.ts';
import { describeOperation } from '../../report/parts/rules.ts';
import type { StaleRule, TodoRule } from '../../workflows/redact/rules.ts';
import { reportOnRules } from '../../workflows/rewrite/rewrite.ts';
import { type Outcome, applyRules, survivors } from '../../workflows/rules/apply.ts';
import { parseRules } from '../../workflows/rules/load.ts';
import { outputFiles } from '../../workflows/rules/output-names.ts';
import { parseTemplate } from '../../model/template/parse.ts';
import { loadEach } from '../../workflows/sources.ts';
import { withHost } from '../job.ts';
import { print } from '../terminal.ts';
import { type DropIn, OVERWRITE_FLAG, openFolders, usageError } from './drop-in.ts';

const FLAGS = {
  'input-dir': { type: 'list', required: true, help: 'folder of YAML files to read' },
  'output-dir': { type: 'list', required: true, help: 'folder to replace with the result, one for each -input-dir' },
  ...OVERWRITE_FLAG,
  rules: { type: 'list', help: 'rule file' },
  'output-template': { type: 'string', help: 'Go template for file names, such as {{.metadata.name}}-{{.kind}}.yaml' },
  'print-todo': { type: 'boolean', help: 'print what the rules marked todo hide' },
  'show-secrets': { type: 'boolean', help: 'do not mask the values of Secrets in the reports' },
} as const;

export const YAML_PATCH: DropIn<typeof FLAGS> = {
  name: 'yaml-patch',
  summary: 'Runs ignore and patch rules over folders of YAML files, and reports the rules that did nothing.',
  flags: FLAGS,
  errorsTo: 'stdout',
  async run(flags) {
    if (flags['input-dir'].length !== flags['output-dir'].length)
      throw usageError('-input-dir and -output-dir must be given the same number of times');
    const rules = await withHost({}, (host) =>
      loadEach(flags.rules, host, (text, file) => parseRules(text, file, { tolerant: true })),
    );
    const template = flags['output-template'] ? parseTemplate(flags['output-template']) : undefined;
    let outcomes: Outcome[] = [];
    // One pair after another, since a pair may read what the one before it wrote.
    for (const [pair, outputDir] of flags['output-dir'].entries()) {
      const folders = { ...flags, 'input-dir': flags['input-dir'][pair] as string, 'output-dir': outputDir };
      const { inputs, read, output } = await openFolders(folders, flags.rules, parseMaps);
      const results = inputs.map((manifest) => applyRules(rules, manifest));
      await writeOutputDir(output, outputFiles(survivors(results), template), read);
      outcomes = outcomes.concat(results);
    }
    const { staleRules, todos } = reportOnRules(rules, outcomes, flags['show-secrets']);
    if (staleRules.length) print(printableLines([...staleRules.flatMap(staleLines), '']));
    if (flags['print-todo']) print(printableLines(todos.flatMap(todoLines)));
  },
};

/** Each document as it stands: rules written for the original expect a `List` to be one object. */
function parseMaps(text: string, file: string): Manifest[] {
  return parseDataDocuments(text, file).map(({ value, source }) => {
    if (!isMap(value))
      throw new FieldwiseError('NOT_AN_OBJECT', `expected a map, but found a ${typeName(value)}`, { source });
    const held = [value, ...listAt(value, 'items').filter(isMap)];
    const sensitive = held.some(isSensitive) || stringAt(value, 'kind') === 'SecretList';
    for (const object of held) checkSecretKeys({ object, source, sensitive });
    return { object: value, source, sensitive };
  });
}

function staleLines({ name, phase, index, operation, files }: StaleRule): string[] {
  const [doing, verb] = phase === 'match' ? ['matching', 'match'] : ['patching', 'change'];
  return [
    `rule ${JSON.stringify(name)} ${doing} step ${index}:`,
    `\t ${describeOperation(operation, goText)} did not ${verb} any objects in:`,
    ...files.map((file) => `\t\t${file}`),
  ];
}

function todoLines({ name, changes }: TodoRule): string[] {
  return [`#  ${name}`, ...changes.flatMap(({ source, undo }) => [source.file, '```yaml', ...yamlLines(undo), '```'])];
}
