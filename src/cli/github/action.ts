// The step behind action.yml. It runs one command, and posts its report where reviewers look.
import { randomUUID } from 'node:crypto';
import { appendFileSync, existsSync, readFileSync } from 'node:fs';
import { relative, resolve } from 'node:path';
import type { Environment } from '../../io/cluster/options.ts';
import { FieldwiseError } from '../../model/errors/errors.ts';
import { type Json, at, stringAt } from '../../model/object/value.ts';
import { renderAnnotations } from '../../report/formats/annotations.ts';
import { renderMarkdown } from '../../report/formats/markdown.ts';
import { DEFAULT_MAX_LENGTH } from '../../report/formats/names.ts';
import type { Digest } from '../../report/parts/digest.ts';
import { digestOf } from '../../report/render.ts';
import { EXIT } from '../../workflows/exit.ts';
import { runProgram } from '../program.ts';
import { describeError, print, warn } from '../terminal.ts';
import { upsertComment } from './comment.ts';

/** A job summary may hold 1 MiB, and a character takes up to three bytes. */
const SUMMARY_LENGTH = 340_000;
const FAILING: ReadonlyMap<string, readonly number[]> = new Map([
  ['changes', [EXIT.findings, EXIT.refused, EXIT.failed]],
  ['refused', [EXIT.refused, EXIT.failed]],
  ['error', [EXIT.failed]],
]);

/** Gives the exit code of the step. */
export async function runAction(env: Environment): Promise<number> {
  const token = env['INPUT_TOKEN'] ?? '';
  // Credential plugins and Helm run as our children, and have no use for it.
  delete process.env['INPUT_TOKEN'];
  try {
    const failing = FAILING.get(env['INPUT_FAIL_ON'] || 'refused');
    if (!failing) throw new FieldwiseError('USAGE', `fail-on must be one of: ${[...FAILING.keys()].join(', ')}`);
    const { code, digest } = await run(env['INPUT_ARGS'] ?? '');
    if (env['GITHUB_OUTPUT']) appendFileSync(env['GITHUB_OUTPUT'], `exit-code=${code}\n`);
    if (env['GITHUB_STEP_SUMMARY']) appendFileSync(env['GITHUB_STEP_SUMMARY'], renderMarkdown(digest, SUMMARY_LENGTH));
    const trouble = env['INPUT_COMMENT'] === 'false' ? undefined : await comment(digest, token, env);
    const workspace = env['GITHUB_WORKSPACE'] ?? '.';
    print(renderAnnotations(inWorkspace(digest, workspace), trouble, (name) => existsSync(resolve(workspace, name))));
    return failing.includes(code) ? code : EXIT.clean;
  } catch (error) {
    process.stderr.write(describeError(error));
    return EXIT.failed;
  }
}

/** Without a report, the comment must still stop showing the last one. */
async function run(args: string): Promise<{ readonly code: number; readonly digest: Digest }> {
  // With -o json, or from Helm, a manifest's text reaches the log as it is. The runner must not obey it.
  const resume = randomUUID();
  print(`::stop-commands::${resume}\n`);
  const words = splitWords(args);
  const ending = words && (await runProgram(words));
  print(`::${resume}::\n`);
  const digest = ending?.report && digestOf(ending.report, ending.flags);
  if (digest) return { code: ending.exitCode, digest };
  const summary = 'There is no report for this commit. The log of the job says why.';
  if (!words) warn('args has a quote that is not closed');
  else if (ending?.exitCode !== EXIT.failed)
    warn('args must start with review, plan, validate, diff, audit, drift, blame or helm plan');
  return { code: EXIT.failed, digest: { title: 'fieldwise', summary, groups: [], items: [], notes: [] } };
}

function splitWords(text: string): string[] | undefined {
  const WORD = /(?:"[^"]*"|'[^']*'|[^\s"'])+/g;
  if (text.replace(WORD, '').trim()) return undefined;
  return (text.match(WORD) ?? []).map((word) => word.replace(/"([^"]*)"|'([^']*)'/g, '$1$2'));
}

/** GitHub finds a file by its path from the root of the checkout. */
function inWorkspace(digest: Digest, workspace: string): Digest {
  const items = digest.items.map(({ source, ...item }) => {
    // The path of `REF:PATH` starts at the top of the repository already.
    if (source?.file.includes(':') && !existsSync(source.file)) return { ...item, source };
    const file =
      source && !source.file.startsWith('<') ? relative(workspace, resolve(source.file)).replaceAll('\\', '/') : '..';
    return source && !file.startsWith('..') ? { ...item, source: { file, line: source.line } } : item;
  });
  return { ...digest, items };
}

/** Says why it could not, if so. A pull request from a fork has a token that cannot comment, which must not fail the gate. */
async function comment(digest: Digest, token: string, env: Environment): Promise<string | undefined> {
  const event = env['GITHUB_EVENT_PATH'] ? (JSON.parse(readFileSync(env['GITHUB_EVENT_PATH'], 'utf8')) as Json) : {};
  const [number, api, repository] = [
    at(event, 'pull_request', 'number'),
    env['GITHUB_API_URL'],
    env['GITHUB_REPOSITORY'],
  ];
  if (typeof number !== 'number' || !api || !repository) return undefined;
  const key = encodeURIComponent(env['INPUT_COMMENT_KEY'] || 'fieldwise')
    .replaceAll('--', '-%2D')
    .slice(0, 200);
  const marker = `<!-- fieldwise:${key} -->\n`;
  // Should a later run fail to write, the reader can tell that this report is old.
  const commit = stringAt(event, 'pull_request', 'head', 'sha');
  const footer = commit && `\n<sub>For commit ${commit}.</sub>\n`;
  try {
    await upsertComment(
      { api, repository, number, token, env },
      marker,
      renderMarkdown(digest, DEFAULT_MAX_LENGTH - marker.length - footer.length) + footer,
    );
    return undefined;
  } catch (error) {
    if (!(error instanceof FieldwiseError)) throw error;
    return `${error.message}. The report is in the job summary.`;
  }
}
