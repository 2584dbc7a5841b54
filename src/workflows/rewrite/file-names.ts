import { baseName } from '../../model/errors/errors.ts';
import { type Manifest, identityOf } from '../../model/object/identity.ts';
import { formatManifest } from './encrypted.ts';

/** A file to write. Its name is relative to the output folder. */
export interface OutputFile {
  readonly name: string;
  readonly text: string;
  /** The files that it was made from. Its permissions are no wider than theirs. */
  readonly sources?: Sources;
}

/** A path, or a list of them. A long list that many files share is looked at once. */
export type Sources = string | readonly Sources[];

type Named = Pick<Manifest, 'object' | 'source'>;

/** File systems allow 255 bytes, and Kubernetes allows names of 253. */
const MAX_STEM = 200;

/** One YAML file for each object, named by `fileNames`. */
export function manifestFiles(manifests: readonly Named[]): OutputFile[] {
  const names = fileNames(manifests);
  return manifests.map(({ object }, index) => ({ name: names[index] as string, text: formatManifest(object) }));
}

/**
 * A different file name for each object: that of its source file. Objects that share one get `-<kind>-<name>`
 * added, then their namespace, and last a number.
 */
export function fileNames(manifests: readonly Named[]): string[] {
  const choices = manifests.map(({ object, source }) => {
    const base = baseName(source).replace(/^<(.*)>$/, '$1');
    const [stem, extension] = [base.replace(/\.(?:ya?ml|json)$/i, ''), /\.ya?ml$/i.exec(base)?.[0] ?? '.yaml'];
    const { kind, name, namespace } = identityOf(object);
    const stems = [stem, joinParts(stem, kind, name), joinParts(stem, kind, name, namespace)];
    return { stems, extension };
  });
  // Names that differ only in case are one file on macOS and Windows.
  const uses = new Map<string, number>();
  for (const { stems, extension } of choices)
    for (const name of new Set(stems.map((stem) => (stem + extension).toLowerCase())))
      uses.set(name, (uses.get(name) ?? 0) + 1);
  const numbers = new Map<string, number>();
  return choices.map(({ stems, extension }) => {
    const unique = stems.find((stem) => uses.get((stem + extension).toLowerCase()) === 1);
    if (unique !== undefined) return unique + extension;
    const shared = stems[1] as string;
    for (let number = (numbers.get(shared) ?? 0) + 1; ; number++) {
      const name = `${shared}-${number}${extension}`;
      if (uses.has(name.toLowerCase())) continue;
      uses.set(name.toLowerCase(), Infinity);
      numbers.set(shared, number);
      return name;
    }
  });
}

function joinParts(stem: string, ...parts: readonly string[]): string {
  const safe = parts.filter(Boolean).map((part) => part.replace(/[^\w.-]/g, '_'));
  return [stem, ...safe].join('-').slice(0, Math.max(MAX_STEM, stem.length));
}
