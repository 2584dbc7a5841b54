// The entries of `blame`, `why` and `extract`. `words` name objects as kubectl's arguments do.
import type { Category } from '../../appliers/managers/table.ts';
import { ALLOWED_GAP } from '../../cluster/unreadable.ts';
import { describeNotice } from '../../model/errors/errors.ts';
import { parsePattern } from '../../model/fields/pattern.ts';
import { identityOf, label } from '../../model/object/identity.ts';
import type { JsonMap } from '../../model/object/value.ts';
import { type Result, EXIT } from '../exit.ts';
import type { Host } from '../host.ts';
import type { BlameReport, WhyReport } from '../redact/ownership.ts';
import type { Redacted } from '../redact/redacted.ts';
import { type Source, loadManifests, objectsOf } from '../sources.ts';
import { type BlameDetail, blame, extract, why } from './ownership.ts';
import { type SelectOptions, selectObjects } from './select.ts';

export interface WhyOptions extends SelectOptions {
  readonly manager?: string;
  readonly manifest?: readonly Source[];
}

export interface ExtractOptions extends SelectOptions {
  readonly manager?: string;
  readonly category?: Category;
  readonly clean?: boolean;
  readonly includeDefaults?: boolean;
}

/** These caveats are the same for every object, so their warnings do not name one. */
const ABOUT_THE_RUN = new Set(['SNAPSHOT_AGE', 'MADE_BY_CONTROLLER', 'DUPLICATE_YAML_KEY']);

/** Who owns each field. */
export async function runBlame(
  words: readonly string[],
  options: SelectOptions & BlameDetail,
  host: Host,
): Promise<Result<Redacted<BlameReport>>> {
  const input = { ...(await selectObjects(words, options, host)), skipsOwnedDefaults: options.skipsOwnedDefaults };
  return { report: await blame(input), exitCode: EXIT.clean };
}

/** Who owns one field, and what dropping or changing it does. */
export async function runWhy(
  words: readonly string[],
  field: string,
  options: WhyOptions,
  host: Host,
): Promise<Result<Redacted<WhyReport>>> {
  const { manager, manifest } = options;
  const manifests = objectsOf(await loadManifests(manifest, 'desired', host, { required: !!manifest }));
  const question = { field: parsePattern(field), manager, manifests };
  return { report: await why({ ...(await selectObjects(words, options, host)), ...question }), exitCode: EXIT.clean };
}

/** The manifests that an owner implies. They keep the values of Secrets, and their caveats are warnings. */
export async function runExtract(words: readonly string[], options: ExtractOptions, host: Host): Promise<JsonMap[]> {
  // The type `all` includes a Deployment's Pods, which do not belong beside it in git.
  const skipMade = options.clean && words[0]?.split(',').includes('all');
  const { manager, category, clean, includeDefaults } = options;
  const choice = { manager, category, clean, includeDefaults, skipMade };
  const results = await extract({ ...(await selectObjects(words, options, host)), ...choice });
  const notes = results.flatMap(({ object, caveats }) =>
    caveats
      .filter(({ code }) => code !== ALLOWED_GAP)
      .map((one) => (ABOUT_THE_RUN.has(one.code) ? '' : `${label(identityOf(object))}: `) + describeNotice(one)),
  );
  for (const note of new Set(notes)) host.warn(note);
  return results.map(({ object }) => object);
}
