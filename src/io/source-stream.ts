import type { Manifest } from '../model/object/identity.ts';
import { parseManifests } from '../model/yaml/manifests.ts';
import { decode } from './encoding.ts';
import { hasContent, noObjects, readBatches, sourceFiles } from './sources.ts';

const BATCH_BYTES = 256 * 1024;

/** The same objects as `readRequired` gives, in batches, so that a long stream of documents never has to fit in memory. */
export async function* streamSources(sources: readonly string[]): AsyncGenerator<Manifest[]> {
  for (const source of sources) {
    let found = false;
    for (const path of sourceFiles([source])) {
      for await (const { bytes, start } of readBatches(path, BATCH_BYTES)) {
        const text = decode(bytes);
        found ||= hasContent(text);
        yield parseManifests(text, start.file, undefined, start.line);
      }
    }
    if (!found) throw noObjects([source]);
  }
}
