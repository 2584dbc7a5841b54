import type { Manifest } from '../model/object/identity.ts';
import { parseManifests } from '../model/yaml/manifests.ts';
import { decode } from './encoding.ts';
import { readBatches, sourceFiles } from './sources.ts';

const BATCH_BYTES = 256 * 1024;

/** The same objects as `readSources` gives, in batches, so that a long stream of documents never has to fit in memory. */
export async function* streamSources(sources: readonly string[]): AsyncGenerator<Manifest[]> {
  for (const path of sourceFiles(sources))
    for await (const { bytes, start } of readBatches(path, BATCH_BYTES))
      yield parseManifests(decode(bytes), start.file, undefined, start.line);
}
