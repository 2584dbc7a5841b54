import { writeOutputDir } from '../../io/output-dir.ts';
import { readSources } from '../../io/sources.ts';
import { describeSource } from '../../model/errors/errors.ts';
import { type Manifest, identityOf, label } from '../../model/object/identity.ts';
import { formatJson } from '../../model/object/json-text.ts';
import { loadBundle, standInCaveats } from '../../model/schema/bundle.ts';
import { createCatalog } from '../../model/schema/catalog.ts';
import { formatYamlStream } from '../../model/yaml/write.ts';
import { describeNotice } from '../../report/words.ts';
import { type Defaulted, defaults } from '../../workflows/defaults/defaults.ts';
import { manifestFiles } from '../../workflows/rewrite/file-names.ts';
import type { DefaultsFlags } from '../commands/defaults.ts';
import { type ExitCode, EXIT } from '../exit.ts';
import { print, warn } from '../terminal.ts';
import { readManifests } from './input.ts';

export async function runDefaults(flags: DefaultsFlags): Promise<ExitCode> {
  const manifests = await readManifests(flags.filename);
  const results = await answer(manifests, flags);

  for (const { object, source, errors, caveats } of results) {
    const about = (): string => `${describeSource(source)}: ${label(identityOf(object))}`;
    for (const error of errors)
      warn(`${about()} is left as it was, since the server would refuse it: ${describeNotice(error)}`);
    for (const caveat of caveats) warn(`${about()}: ${describeNotice(caveat)}`);
  }
  const items = results.map(({ object }) => object);
  if (flags.outputDir !== undefined)
    writeOutputDir(flags.outputDir, manifestFiles(results), { inputs: manifests, keep: flags.crds });
  else
    print(
      flags.output === 'json'
        ? `${formatJson({ apiVersion: 'v1', kind: 'List', items }, 2)}\n`
        : formatYamlStream(items),
    );
  return results.some(({ errors }) => errors.length) ? EXIT.refused : EXIT.clean;
}

async function answer(manifests: readonly Manifest[], flags: DefaultsFlags): Promise<Defaulted[]> {
  const mode = flags.strip ? 'strip' : 'fill';
  const live = flags.engine && (await import('./world.ts'));
  if (live && (await live.asksServer(flags))) {
    const { defaultsOnServer } = await import('../../workflows/defaults/defaults-on-server.ts');
    return live.withWorld(flags, (world) => defaultsOnServer(manifests, world, mode));
  }
  const known = [...(await readSources(flags.crds ?? [])), ...manifests].map(({ object }) => object);
  const bundle = await loadBundle(flags.kubeVersion);
  for (const { message } of standInCaveats(bundle)) warn(message);
  return defaults(manifests, createCatalog(bundle, known), mode);
}
