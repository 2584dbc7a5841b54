// The entry of `defaults`.
import { describeNotice, describeSource } from '../../model/errors/errors.ts';
import { type Manifest, identityOf, label } from '../../model/object/identity.ts';
import type { JsonMap } from '../../model/object/value.ts';
import { loadBundle, standInCaveats } from '../../model/schema/bundle.ts';
import { createCatalog } from '../../model/schema/catalog.ts';
import { type Result, EXIT } from '../exit.ts';
import type { FullHost, Host } from '../host.ts';
import { type StateOptions, asksServer, openCluster } from '../options.ts';
import { type FolderOptions, loadForEditing, openFolder } from '../rewrite/run.ts';
import { type Source, loadManifests, objectsOf } from '../sources.ts';
import { type Defaulted, defaults } from './defaults.ts';

export interface DefaultsOptions extends Omit<StateOptions, 'live'>, FolderOptions {
  readonly strip?: boolean;
}

/** The manifests with their defaults filled in or taken out. They keep the values of Secrets. */
export async function runDefaults(
  sources: readonly Source[],
  options: DefaultsOptions,
  host: FullHost,
): Promise<Result<JsonMap[]>> {
  const folder = await openFolder(sources, options.crds ?? [], options, host);
  const manifests = await loadForEditing(sources, folder, host, folder ? undefined : options);
  if (folder && !manifests.some(({ object }) => identityOf(object).kind))
    throw folder.refusal('nothing in the input has a kind', 'Check the command that was to print the manifests.');
  const results = await defaultsByEngine(manifests, options, host);

  for (const { object, source, errors, caveats } of results) {
    const about = (): string => `${describeSource(source)}: ${label(identityOf(object))}`;
    for (const error of errors)
      host.warn(`${about()} is left as it was, since the server would refuse it: ${describeNotice(error)}`);
    for (const caveat of caveats) host.warn(`${about()}: ${describeNotice(caveat)}`);
  }
  const report = objectsOf(results);
  await folder?.writeObjects(manifests.map((before, index) => ({ before, after: report[index] })));
  return { report, exitCode: results.some(({ errors }) => errors.length) ? EXIT.refused : EXIT.clean };
}

async function defaultsByEngine(manifests: Manifest[], options: DefaultsOptions, host: Host): Promise<Defaulted[]> {
  const mode = options.strip ? 'strip' : 'fill';
  if (await asksServer(options, host)) {
    const { defaultsOnServer } = await import('./defaults-on-server.ts');
    return defaultsOnServer(manifests, (await openCluster(options, host)).clusterState, mode);
  }
  const known = objectsOf([...(await loadManifests(options.crds, 'literal', host)), ...manifests]);
  const bundle = await loadBundle(options.kubeVersion, options.featureGates);
  for (const { message } of standInCaveats(bundle)) host.warn(message);
  return defaults(manifests, createCatalog(bundle, known), mode);
}
