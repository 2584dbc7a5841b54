// What a chart asks of `.Capabilities.APIVersions`. It is told only that, so a new CRD renders few charts again.
import { loadBundle } from '../../../model/schema/bundle.ts';
import type { RenderContext } from '../host.ts';

/** The APIs of a cluster that are not built in, and that answer a question. */
export type ServedApis = (question: string) => readonly string[];

const STATED = /APIVersions\.Has\s+["`]([^"`]+)["`]/g;
const COMPUTED = /\.APIVersions(?!\.Has\s+["`])/;
const QUOTED_GROUP = /["`]([a-z][a-z\d.-]*\/)(?:v\d|%)/g;
const HANDED_ON = /\binclude "[^"]*"[^}\n]{0,200}?"((?:[a-z][a-z\d.-]*\/)?v\d+(?:(?:alpha|beta)\d+)?(?:\/[A-Z]\w*)?)"/g;
const GROUP = /(?<![\w./-])([a-z][a-z\d-]*(?:\.[a-z\d-]+)+\/)v\d+(?:(?:alpha|beta)\d+)?(?![\w.])/g;

/** A question is `GROUP/VERSION`, `GROUP/VERSION/KIND`, or `GROUP/` for all of a group. */
export function answers(api: string, question: string): boolean {
  return question.endsWith('/') ? api.startsWith(question) : api === question;
}

/** The APIs to give Helm for these templates and values. A question that nothing answers is a caveat. */
export async function apisFor(
  context: RenderContext,
  templates: readonly string[],
  values: readonly string[],
  served: ServedApis = () => [],
): Promise<string[]> {
  const questions = [...new Set(questionsIn(templates, values))].sort();
  if (!questions.length) return [];
  const { resources } = await loadBundle(context.settings.kubeVersion);
  const builtIn = resources.map(({ apiVersion, kind }) => `${apiVersion}/${kind}`);
  const isOwnGroup = (question: string): boolean => {
    const [group = ''] = question.split('/');
    return !group.includes('.') || builtIn.some((api) => answers(api, `${group}/`));
  };
  const unknown = questions.filter((question) => !isOwnGroup(question) && !served(question).length);
  if (unknown.length) {
    const names = unknown.map((question) => question.replace(/\/$/, '')).join(', ');
    const message = `the chart asks whether the cluster has ${names}, and was told that it has not`;
    context.caveat({ code: 'CAPABILITIES_ASSUMED', message });
  }
  const known = questions.flatMap((one) => [...builtIn.filter((api) => answers(api, one)), ...served(one)]);
  return [...new Set(known)].sort();
}

/**
 * A question that a template puts together may be about any group that the template names, an API in the values that it
 * uses, or one that another template hands to it.
 */
function questionsIn(templates: readonly string[], values: readonly string[]): string[] {
  const asking = templates.filter((template) => /APIVersions/i.test(template));
  const computing = asking.filter((template) => COMPUTED.test(template));
  const usesValues = computing.some((template) => /APIVersions.*\.Values|\.Values.*APIVersions\.Has/i.test(template));
  const found = (texts: readonly string[], pattern: RegExp): string[] =>
    texts.flatMap((text) => [...text.matchAll(pattern)].map(([, question = '']) => question));
  return [
    ...found(asking, STATED),
    ...found(
      computing.map((template) => template.replaceAll(STATED, '')),
      QUOTED_GROUP,
    ),
    ...found(computing.length ? templates : [], HANDED_ON),
    ...found(usesValues ? values : [], GROUP),
  ];
}
