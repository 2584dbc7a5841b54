import { writeOutputDir } from '../../io/output-dir.ts';
import { readSources } from '../../io/sources.ts';
import { describeSource } from '../../manifest/errors.ts';
import { manifestFiles } from '../../manifest/files.ts';
import { type Manifest, identityOf, label } from '../../manifest/identity.ts';
import { formatJson } from '../../manifest/json-text.ts';
import { formatYamlStream } from '../../manifest/yaml/write.ts';
import { describeNotice } from '../../report/words.ts';
import { loadBundle, standInCaveats } from '../../schema/bundle.ts';
import { createCatalog } from '../../schema/catalog.ts';
import { type Defaulted, defaults } from '../../workflows/defaults.ts';
import type { DefaultsFlags } from '../commands/defaults.ts';
import { EXIT, type ExitCode } from '../exit.ts';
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
    const { defaultsOnServer } = await import('../../workflows/defaults-on-server.ts');
    return live.withWorld(flags, (world) => defaultsOnServer(manifests, world, mode));
  }
  const known = [...(await readSources(flags.crds ?? [])), ...manifests].map(({ object }) => object);
  const bundle = await loadBundle(flags.kubeVersion);
  for (const { message } of standInCaveats(bundle)) warn(message);
  return defaults(manifests, createCatalog(bundle, known), mode);
}
