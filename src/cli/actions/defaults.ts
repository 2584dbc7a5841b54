import { openOutputDir, refusal } from '../../io/files/output-dir.ts';
import { readSources } from '../../io/files/read.ts';
import { describeSource } from '../../model/errors/errors.ts';
import { type Manifest, identityOf, label } from '../../model/object/identity.ts';
import { formatJson } from '../../model/object/json-text.ts';
import { loadBundle, standInCaveats } from '../../model/schema/bundle.ts';
import { createCatalog } from '../../model/schema/catalog.ts';
import { describeNotice } from '../../report/parts/words.ts';
import { type Defaulted, defaults } from '../../workflows/defaults/defaults.ts';
import { type ExitCode, EXIT } from '../../workflows/exit.ts';
import { formatManifest } from '../../workflows/rewrite/encrypted.ts';
import type { DefaultsFlags } from '../commands/defaults.ts';
import { print, warn } from '../terminal.ts';
import { readInputFor, writeObjects } from './output-folder.ts';

export async function runDefaults(flags: DefaultsFlags): Promise<ExitCode> {
  const { filename, outputDir, overwrite, crds } = flags;
  const folder = outputDir === undefined ? undefined : openOutputDir(outputDir, { overwrite, keep: crds });
  const manifests = await readInputFor(folder, filename);
  if (folder && !manifests.some(({ object }) => identityOf(object).kind))
    throw refusal(folder.dir, 'nothing in the input has a kind', 'Check the command that was to print the manifests.');
  const results = await answer(manifests, flags);

  for (const { object, source, errors, caveats } of results) {
    const about = (): string => `${describeSource(source)}: ${label(identityOf(object))}`;
    for (const error of errors)
      warn(`${about()} is left as it was, since the server would refuse it: ${describeNotice(error)}`);
    for (const caveat of caveats) warn(`${about()}: ${describeNotice(caveat)}`);
  }
  const items = results.map(({ object }) => object);
  const edits = manifests.map((before, index) => ({ before, after: items[index] }));
  if (folder) await writeObjects(folder, filename, edits);
  else
    print(
      flags.output === 'json'
        ? `${formatJson({ apiVersion: 'v1', kind: 'List', items }, 2)}\n`
        : items.map(formatManifest).join('---\n'),
    );
  return results.some(({ errors }) => errors.length) ? EXIT.refused : EXIT.clean;
}

async function answer(manifests: readonly Manifest[], flags: DefaultsFlags): Promise<Defaulted[]> {
  const mode = flags.strip ? 'strip' : 'fill';
  const live = flags.engine && (await import('./cluster-state.ts'));
  if (live && (await live.asksServer(flags))) {
    const { defaultsOnServer } = await import('../../workflows/defaults/defaults-on-server.ts');
    return live.withClusterState(flags, (clusterState) => defaultsOnServer(manifests, clusterState, mode));
  }
  const known = [...(await readSources(flags.crds ?? [])), ...manifests].map(({ object }) => object);
  const bundle = await loadBundle(flags.kubeVersion);
  for (const { message } of standInCaveats(bundle)) warn(message);
  return defaults(manifests, createCatalog(bundle, known), mode);
}
