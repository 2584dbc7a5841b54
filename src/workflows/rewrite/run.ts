// The entry of `rewrite`.
import { FieldwiseError } from '../../model/errors/errors.ts';
import type { Manifest } from '../../model/object/identity.ts';
import { inputCaveats } from '../../model/object/input-caveats.ts';
import { type Result, EXIT } from '../exit.ts';
import type { FullHost, Host, OutputFolder } from '../host.ts';
import type { RedactOptions } from '../redact/redacted.ts';
import type { SourceOptions } from '../repository/app.ts';
import { parseRules } from '../rules/load.ts';
import { parseTemplate } from '../../model/template/parse.ts';
import { type Source, isPath, loadEach, loadManifests, noObjects, objectsOf, streamManifests } from '../sources.ts';
import { formatManifest } from './encrypted.ts';
import { type RulesReport, createRewriter } from './rewrite.ts';

/** The options of the jobs that can write their result to a folder. */
export interface FolderOptions {
  readonly outputDir?: string;
  readonly overwrite?: boolean;
}

export interface RewriteOptions extends FolderOptions, RedactOptions {
  readonly rules?: readonly Source[];
  readonly outputTemplate?: string;
  readonly strict?: boolean;
  readonly printTodo?: boolean;
}

/** Runs rules over manifests. Without an output folder, the manifests go to `write`, piece by piece. */
export async function runRewrite(
  sources: readonly Source[],
  options: RewriteOptions,
  host: FullHost,
  write: (text: string) => void,
): Promise<Result<RulesReport>> {
  const { rules = [], outputTemplate } = options;
  if (outputTemplate !== undefined && options.outputDir === undefined)
    throw new FieldwiseError('USAGE', '--output-template names files, so it needs --output-dir');
  const template = outputTemplate === undefined ? undefined : parseTemplate(outputTemplate);
  const rewriter = createRewriter(await loadEach(rules, host, parseRules), options);
  const folder = await openFolder(sources, rules, options, host);
  if (folder) {
    const inputs = await loadForEditing(sources, folder, host);
    const edits = inputs.map((before) => ({ before, after: rewriter.rewrite([before])[0]?.object }));
    await folder.writeObjects(edits, template);
  } else {
    let [read, written] = [0, 0];
    for await (const batch of streamManifests(sources, host)) {
      for (const { message } of inputCaveats(batch)) host.warn(message);
      const objects = objectsOf(rewriter.rewrite(batch));
      write((written && objects.length ? '---\n' : '') + objects.map(formatManifest).join('---\n'));
      [read, written] = [read + batch.length, written + objects.length];
    }
    if (!read) throw noObjects(sources);
  }
  const report = rewriter.report();
  return { report, exitCode: options.strict && report.staleRules.length ? EXIT.findings : EXIT.clean };
}

/** The output folder, if the options name one. The files of `keep` must not change. */
export async function openFolder(
  sources: readonly Source[],
  keep: readonly Source[],
  { outputDir, overwrite }: FolderOptions,
  { files }: FullHost,
): Promise<OutputFolder | undefined> {
  if (outputDir === undefined) return undefined;
  return files.openFolder(outputDir, { inputs: sources.filter(isPath), keep: keep.filter(isPath), overwrite });
}

/**
 * The input of a job whose output is manifests. It has no report for the input's caveats, so they are warnings. With
 * `render`, overlays, charts and `REF:PATH` are rendered.
 */
export async function loadForEditing(
  sources: readonly Source[],
  folder: OutputFolder | undefined,
  host: Host,
  render?: SourceOptions,
): Promise<Manifest[]> {
  const manifests = await loadManifests(sources, render ? 'desired' : 'literal', host, { required: true, render });
  for (const { message } of inputCaveats(manifests)) host.warn(message);
  return folder ? folder.inputsAmong(manifests) : manifests;
}
