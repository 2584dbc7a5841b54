// One render of one app, with all that it read.
import { type Notice, FieldwiseError, distinct } from '../../model/errors/errors.ts';
import type { Manifest } from '../../model/object/identity.ts';
import { type Json, equal } from '../../model/object/value.ts';
import type { App, AppContext, ClusterObjects, Output } from './app.ts';
import { refuseMisspelt } from './misspelt.ts';
import { answers } from './tools/capabilities.ts';
import type { TreeFile } from './tree.ts';

export interface Attempt extends Pick<App, 'status' | 'inputs' | 'fingerprint' | 'caveats'> {
  readonly output: Output;
  /** Whether these objects give the answers that the render got. */
  readonly holdsFor: (objects: ClusterObjects) => boolean;
}

export type Surroundings = Omit<AppContext, 'use' | 'caveat'> & {
  /** The files that have been read so far, by name, which is how a manifest points to one. */
  readonly files: Map<string, TreeFile>;
};

/** With these, no app of the kind can be rendered, and the apps that those define would go unseen. */
const FATAL = ['PROGRAM_NOT_FOUND', 'CANNOT_WRITE', 'INTERRUPTED'];

export async function attempt(
  { files, ...surroundings }: Surroundings,
  definition: Manifest | undefined,
  render: (context: AppContext) => Promise<Output | undefined>,
): Promise<Attempt> {
  const inputs = new Map<string, string>();
  const caveats: Notice[] = [];
  const checks: ((objects: ClusterObjects) => boolean)[] = [];
  const found = new Set<Manifest>();
  const apis = new Map<string, string[]>();
  const use = (file: TreeFile): void => {
    files.set(file.name, file);
    if (file.path !== undefined) inputs.set(file.path, file.id);
  };
  const ask = (question: (objects: ClusterObjects) => readonly Manifest[]): readonly Manifest[] => {
    const contentOf = (manifests: readonly Manifest[]): Json => manifests.map(({ object }) => object);
    const answer = question(surroundings.objects);
    checks.push((objects) => equal(contentOf(question(objects)), contentOf(answer)));
    for (const manifest of answer) found.add(manifest);
    return answer;
  };
  const objects: ClusterObjects = {
    find: (...name) => ask((all) => [all.find(...name) ?? []].flat())[0],
    list: (kind, keeps) => ask((all) => all.list(kind, keeps)),
    pick(search) {
      ask((all) => [all.pick(search)?.manifest ?? []].flat());
      return surroundings.objects.pick(search);
    },
    served: (question) => {
      const given = [...(surroundings.settings.apis ?? [])].filter((api) => answers(api, question));
      const answerOf = (all: ClusterObjects): string[] => [...new Set([...given, ...all.served(question)])].sort();
      const answer = answerOf(surroundings.objects);
      if (!apis.has(question)) checks.push((all) => equal(answerOf(all), answer));
      apis.set(question, answer);
      return answer;
    },
  };

  const output = await render({ ...surroundings, objects, use, caveat: (notice) => caveats.push(notice) })
    .then((rendered) => {
      refuseMisspelt(rendered?.manifests ?? []);
      return rendered;
    })
    .catch((error: unknown): Output => {
      if (!(error instanceof FieldwiseError) || FATAL.includes(error.code)) throw error;
      return { manifests: [], error };
    });
  const read = [...inputs].map((entry) => entry.join(' ')).sort();
  const consulted = [...(definition ? [definition] : []), ...found];
  for (const { source } of consulted) {
    const file = files.get(source.file);
    if (file) use(file);
  }
  // Argo CD renders again when the cluster's APIs change. Flux waits for another reason to upgrade.
  const served = output?.hasChart ? [...apis.values()].flat().sort() : [];
  return {
    status: !output ? 'deferred' : output.error ? 'unknown' : 'rendered',
    output: { manifests: [], ...output, questions: [...apis.keys()] },
    inputs,
    fingerprint: [read, consulted.map(({ object }) => object), served],
    caveats: distinct(caveats),
    holdsFor: (all) => checks.every((check) => check(all)),
  };
}
