import type { Command } from 'commander';
import { FieldwiseError } from '../../model/errors/errors.ts';
import { groupBy } from '../../model/object/group-by.ts';
import { label } from '../../model/object/identity.ts';
import { count } from '../../model/text/words.ts';
import type { App } from '../../workflows/repository/app.ts';
import type { RenderOptions } from '../../workflows/repository/run.ts';
import { overwriteFlag, repeatable } from '../flags.ts';
import { type Finish, withHost } from '../job.ts';
import { describeError, inform, print, warn } from '../terminal.ts';

const HELP = `
The output is manifests, so the values of Secrets are kept.
Exit codes: 0 done, 2 could not run, or could not render an app (the others are still printed).

Examples:
  fieldwise render clusters/prod --app shop
  fieldwise render --output-dir rendered/`;

/** The argument and the flags of the commands that render a repository. */
export function addRepositoryFlags(command: Command): Command {
  command
    .argument('[path...]', "a cluster's entry point, such as clusters/prod (default: all that are found)")
    .addOption(repeatable('--app <name>', 'only this app: NAME, NAMESPACE/NAME or KIND/NAMESPACE/NAME (repeatable)'))
    .addOption(
      repeatable('--entry <file>', 'an entry point that is not in git, such as a root Application (repeatable)'),
    );
  return addSourceFlags(command);
}

/** The flags that supply what a repository takes from elsewhere. */
export function addSourceFlags(command: Command): Command {
  return command
    .addOption(repeatable('--source <url=dir>', 'use this folder in place of a source from elsewhere (repeatable)'))
    .addOption(repeatable('--var <key=value>', 'a Flux variable that is not in the repository (repeatable)'))
    .option('--offline', 'fetch nothing, and use only the sources that are cached');
}

export function addRender(program: Command, finish: Finish): void {
  addRepositoryFlags(program.command('render').description("print the manifests of a GitOps repository's apps"))
    .option('--kube-version <version>', 'the Kubernetes version that charts see (default: 1.34)')
    .option('--skip-charts', 'leave the HelmReleases and other charts unrendered')
    .option('--output-dir <dir>', 'write one file for each app to this folder')
    .addOption(overwriteFlag())
    .option('--show-secrets', "show kustomize's and Helm's own errors, which may quote values")
    .addHelpText('after', HELP)
    .action(async (paths: string[], flags: RenderOptions) => {
      const { runRender } = await import('../../workflows/repository/run.ts');
      const texts: string[] = [];
      const { report, exitCode } = await withHost({}, (host) =>
        runRender(paths, flags, host, (text) => texts.push(text)),
      );
      print(texts.join(''));
      tellProblems(report);
      await finish({ exitCode });
    });
}

/** A caveat or a hint that many apps have is said once. */
function tellProblems(apps: readonly App[]): void {
  const hasClusters = new Set(apps.map(({ cluster }) => cluster)).size > 1;
  const nameOf = (app: App): string => label(app) + (hasClusters && app.definition ? ` in ${app.cluster}` : '');
  const caveats = apps.flatMap((app) => app.caveats.map(({ message }) => ({ name: nameOf(app), message })));
  for (const [message, [first, ...more]] of groupBy(caveats, (one) => one.message))
    warn(`${first?.name}${more.length ? ` and ${count(more.length, 'other app')}` : ''}: ${message}`);
  const failures = apps.flatMap((app) => (app.error ? { name: nameOf(app), error: app.error } : []));
  for (const [hint, same] of groupBy(failures, ({ error }) => error.hint ?? '')) {
    for (const [index, { name, error }] of same.entries()) {
      const details = { hint: index === same.length - 1 ? hint : undefined };
      process.stderr.write(describeError(new FieldwiseError(error.code, `${name}: ${error.message}`, details)));
    }
  }
  for (const { cycle } of apps) if (cycle) process.stderr.write(describeError(cycle));
  if (failures.length) inform(`${failures.length} of ${count(apps.length, 'app')} could not be rendered`);
}
