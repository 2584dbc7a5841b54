import { ALLOWED_GAP } from '../../cluster/unreadable.ts';
import { FieldwiseError } from '../../model/errors/errors.ts';
import { parsePattern } from '../../model/fields/pattern.ts';
import { identityOf, label } from '../../model/object/identity.ts';
import { formatJson } from '../../model/object/json-text.ts';
import { formatYamlStream } from '../../model/yaml/write.ts';
import { describeNotice } from '../../report/parts/words.ts';
import { blame, extract, why } from '../../workflows/ownership/ownership.ts';
import type { BlameFlags } from '../commands/blame.ts';
import type { ExtractFlags } from '../commands/extract.ts';
import type { WhyFlags } from '../commands/why.ts';
import { printReport } from '../output.ts';
import { print, warn } from '../terminal.ts';
import { withObjects } from './objects.ts';

export async function runBlame(words: readonly string[], flags: BlameFlags): Promise<void> {
  const { showSecrets } = flags;
  const result = await withObjects(words, flags, (input) => blame({ ...input, showSecrets }));
  printReport(result, flags);
}

export async function runWhy(words: readonly string[], flags: WhyFlags): Promise<void> {
  const { showSecrets, output, manager } = flags;
  const [last, object] = [words.at(-1), words.slice(0, -1)];
  const bulk = flags.all ?? flags.allNamespaces ?? flags.selector;
  const isNamed =
    (flags.filename ?? flags.live) || object.length > 1 || object[0]?.includes('/') || (bulk && object.length);
  if (last === undefined || !isNamed) {
    throw new FieldwiseError('USAGE', 'why needs an object and a field', {
      hint: 'For example: fieldwise why deploy/web .spec.replicas',
    });
  }
  const field = parsePattern(last);
  const result = await withObjects(object, flags, (input) => why({ ...input, field, manager, showSecrets }));
  printReport(result, { output });
}

const ABOUT_THE_RUN = new Set(['SNAPSHOT_AGE', 'MADE_BY_CONTROLLER', 'DUPLICATE_YAML_KEY']);

export async function runExtract(words: readonly string[], flags: ExtractFlags): Promise<void> {
  const { manager, category, clean, includeDefaults } = flags;
  // `all` brings a Deployment's Pods along, which have no place beside it in git.
  const skipMade = clean && words[0]?.split(',').includes('all');
  const choice = { manager, category, clean, includeDefaults, skipMade };
  const results = await withObjects(words, flags, (input) => extract({ ...input, ...choice }));
  const notes = results.flatMap(({ object, caveats }) =>
    caveats
      .filter(({ code }) => code !== ALLOWED_GAP)
      .map((one) => (ABOUT_THE_RUN.has(one.code) ? '' : `${label(identityOf(object))}: `) + describeNotice(one)),
  );
  for (const note of new Set(notes)) warn(note);
  const items = results.map(({ object }) => object);
  const whole = items.length === 1 ? items[0] : { apiVersion: 'v1', kind: 'List', items };
  print(flags.output === 'json' ? `${formatJson(whole, 2)}\n` : formatYamlStream(items));
}
