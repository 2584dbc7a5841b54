// The entry of `render`.
import { FieldwiseError } from '../../model/errors/errors.ts';
import { label } from '../../model/object/identity.ts';
import { loadBundle } from '../../model/schema/bundle.ts';
import { count } from '../../model/text/words.ts';
import { type Result, EXIT } from '../exit.ts';
import type { FullHost, OutputFolder } from '../host.ts';
import { formatManifest } from '../rewrite/encrypted.ts';
import type { Sources } from '../rewrite/file-names.ts';
import { type FolderOptions, openFolder } from '../rewrite/run.ts';
import { type App, type AppName, filesRead } from './app.ts';
import type { RepositoryOptions } from './host.ts';
import { type RenderRequest, isNamed, renderRepository, selectApps } from './render.ts';
import { locate } from './tree.ts';

export interface RenderOptions extends RepositoryOptions, FolderOptions {
  readonly app?: readonly string[];
  readonly skipCharts?: boolean;
}

/** Renders the apps of a repository's working tree. Without an output folder, the manifests go to `write`. */
export async function runRender(
  given: readonly string[],
  options: RenderOptions,
  host: FullHost,
  write: (text: string) => void,
): Promise<Result<App[]>> {
  const folder = await openFolder([], [], options, host);
  const { apps, all, top } = await renderWorkingTree(given, { ...options, reportsCycles: true }, host);
  const rendered = apps.filter(({ status }) => status === 'rendered');
  const failed = apps.filter(({ error }) => error);
  if (!folder) write(rendered.map(textOf).join(''));
  // The file of an app that failed would go, and whatever syncs the folder would delete that app's objects.
  else if (failed.length && !folder.isEmpty)
    host.warn(`${options.outputDir} is left as it was, since the render is incomplete`);
  else await writeApps(folder, rendered, all, top);
  return { report: apps, exitCode: failed.length || apps.some(({ cycle }) => cycle) ? EXIT.failed : EXIT.clean };
}

/** All the apps at these paths of the working tree, and those of them that `--app` selects. */
export async function renderWorkingTree(
  given: readonly string[],
  options: Omit<RenderOptions, keyof FolderOptions> & Pick<RenderRequest, 'reportsCycles'>,
  host: Pick<FullHost, 'withRepository' | 'warn'>,
): Promise<{ readonly apps: App[]; readonly all: App[]; readonly top: string }> {
  const { app: names = [], skipCharts, reportsCycles } = options;
  if (options.kubeVersion) await loadBundle(options.kubeVersion);
  const hasAll = (apps: readonly App[]): boolean => names.every((name) => apps.some((app) => isNamed(app, name)));
  const { all, top } = await host.withRepository(
    given,
    options,
    async ({ repository, paths, settingsFor, ...opened }) => {
      const tree = await repository.workingTree();
      const absent = paths.findIndex((path) => !locate(tree.root, path));
      if (absent >= 0)
        throw new FieldwiseError('CANNOT_READ', `cannot read ${given[absent]}: it does not exist, or git ignores it`);
      const render = (wantsChart: (app: AppName) => boolean): Promise<App[]> =>
        renderRepository({
          ...opened,
          repository,
          tree,
          paths,
          settings: settingsFor(tree),
          wantsChart,
          reportsCycles,
        });
      const apps = await render((app) => !skipCharts && (!names.length || names.some((name) => isNamed(app, name))));
      // A chart may define the app that was asked for.
      return { all: skipCharts || hasAll(apps) ? apps : await render(() => true), top: repository.top };
    },
  );

  if (!all.length) {
    throw new FieldwiseError('NO_APPS', `there is no app in ${top}`, {
      hint: 'An app is a Flux Kustomization or HelmRelease, an Argo CD Application, an overlay or a chart. For plain manifests, name their folder.',
    });
  }
  const unknown = all.filter(({ error }) => error);
  if (!hasAll(all) && unknown.length)
    host.warn(`${count(unknown.length, 'app')} could not be rendered, and may define others`);
  return { apps: selectApps(all, names), all, top };
}

function textOf(app: App): string {
  const comment = (text: string): string => `# ${text.replace(/[\p{C}\u2028\u2029]/gu, ' ')}\n`;
  const heading = `---\n${comment(`App: ${label(app)} in ${app.cluster}`)}`;
  return app.manifests
    .map(({ object, source }) => heading + comment(`From: ${source.file}`) + formatManifest(object))
    .join('');
}

function writeApps(folder: OutputFolder, apps: readonly App[], all: readonly App[], top: string): Promise<void> {
  const pathsOf = (files: Iterable<string>): string[] => [...files].map((path) => `${top}/${path}`);
  // The apps of an entry point share its list.
  const lists = new Set(apps.flatMap(({ entryInputs }) => entryInputs ?? []));
  const ofEntry = new Map([...lists].map((files) => [files, pathsOf(files.keys())]));
  const sourcesOf = ({ inputs, entryInputs }: App): Sources => [
    pathsOf(inputs.keys()),
    (entryInputs && ofEntry.get(entryInputs)) ?? [],
  ];
  const safe = (part: string): string => part.replace(/[^\w.-]|^\./g, '_').slice(0, 200);
  const nameOf = ({ cluster, kind, namespace, name, definition }: App): string => {
    const parts = [
      ...(cluster === '.' ? [] : cluster.split('/')),
      kind.toLowerCase(),
      ...(definition ? [namespace, name] : []),
    ];
    return `${parts.map(safe).join('/')}.yaml`;
  };
  const files = apps.map((app) => ({ name: nameOf(app), text: textOf(app), sources: sourcesOf(app) }));
  return folder.writeBeside(files, pathsOf(filesRead(all)));
}
