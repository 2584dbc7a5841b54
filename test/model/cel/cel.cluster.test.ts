// FIELDWISE_CEL_ROUNDS=20 runs the fuzzer for longer, and FIELDWISE_TEST_VERSION=1.33.4 against another version.
import { afterAll, beforeAll, expect, test } from 'vitest';
import {
  EXPRESSION_BUDGET,
  compile,
  createEnvironment,
  fromSchema,
  takesPlainKeywords,
  typeOfSchema,
} from '../../../src/model/cel/index.ts';
import { DEFAULT_KUBE_VERSION, loadBundle, minorOf } from '../../../src/model/schema/bundle.ts';
import { SCHEMA, VALUE, expressions } from '../../agreement/fuzz/expressions.ts';
import { RECORDING, play } from '../apiserver/validation/crd-cases.ts';
import { COSTLY_POLICY, LONG_TEXT, configMapWith, playRules, policyLine, recordingOf } from './versions.ts';
import { type ControlPlane, startControlPlane } from '../../support/control-plane.ts';
import { type Judge, type Said, caseWith, crdWith, modelJudge, serverJudge } from '../../support/crd-rules.ts';
import { apply, eventually } from '../../support/live-plan.ts';

const version = process.env['FIELDWISE_TEST_VERSION'];
const bundle = await loadBundle(version);
const seeds = Array.from({ length: Number(process.env['FIELDWISE_CEL_ROUNDS'] ?? 1) }, (_, index) => index + 1);

// These tests leave CRDs behind, so they do not use the shared control plane.
let plane: ControlPlane;
beforeAll(async () => {
  plane = await startControlPlane({ version, bare: false });
});
afterAll(() => plane.stop());

const both = <T>(ask: (judge: Judge) => Promise<T>) => Promise.all([ask(modelJudge(bundle)), ask(serverJudge(plane))]);
const ruled = (schema: object, ...rules: object[]) => ({ ...schema, 'x-kubernetes-validations': rules });
const named = <T>(values: T[]) => Object.fromEntries(values.map((value, index) => [`e${index}`, value]));
/** A rule that is false whatever the expression's type, unless evaluating that is an error. */
const ruleOf = (source: string) => `size([${source}]) == 0`;

/** The model's program is used to choose limits at which the server's figures show. */
function programOf(source: string, schema: object = SCHEMA) {
  const dialect = { minor: minorOf(bundle.kubeVersion), isNew: true };
  const program = compile(
    source,
    createEnvironment(dialect, { self: typeOfSchema(schema, takesPlainKeywords(dialect))! }),
  );
  return 'error' in program ? undefined : { ...program, most: program.estimate(schema) };
}

function messagesAbout({ errors }: Said, index: number): string[] {
  const isAbout = new RegExp(`\\be${index}\\b`);
  return errors
    .filter(({ field, message }) => isAbout.test(field) && !message.includes('contributed'))
    .map(({ message }) => message);
}

/** The expressions about which the two answers differ, once `gist` has been taken of each message. */
function differences(sources: string[], answers: Said[], gist: (message: string, source: string) => string) {
  return sources.flatMap((source, index) => {
    const [model, server] = answers.map((said) =>
      messagesAbout(said, index)
        .map((message) => gist(message, source))
        .sort()
        .join(' | '),
    );
    return model === server ? [] : [{ source, model, server }];
  });
}

test
  .runIf(bundle.kubeVersion === DEFAULT_KUBE_VERSION)
  .concurrent('the server still judges CRDs and their rules as recorded', async ({ expect }) => {
    await expect(await play(serverJudge(plane))).toMatchFileSnapshot(RECORDING);
  });

test.concurrent('the server still answers as recorded for its version', async ({ expect }) => {
  const minor = minorOf(bundle.kubeVersion);
  let answers = await playRules(serverJudge(plane));
  if (minor >= 30) {
    const admits = async (text: string) =>
      (await plane.request('POST', '/api/v1/namespaces/default/configmaps?dryRun=All', configMapWith(text))).ok;
    await apply(plane, 'default', COSTLY_POLICY);
    await eventually(async () => !(await admits('')));
    answers += policyLine(await admits(LONG_TEXT));
  }
  await expect(answers).toMatchFileSnapshot(recordingOf(minor));
});

test.concurrent.each(seeds)('compile errors and estimated costs are those of the server: seed %i', async (seed) => {
  const sources = expressions(seed, 250);
  // Just over the limit, the server says by what factor, to six decimals.
  const lists = sources.map((source) => {
    const maxItems = Math.ceil(10_000_001 / (programOf(ruleOf(source))?.most ?? 1));
    return { type: 'array', maxItems, items: ruled(SCHEMA, { rule: ruleOf(source) }) };
  });
  const answers = await both((judge) => judge.write(crdWith(`costs${seed}`, named(lists)), { dryRun: true }));
  expect(answers[1].errors.length).toBeGreaterThanOrEqual(sources.length);
  const gist = (message: string) =>
    /factor of .*?x|(?<=compilation failed: ERROR: <input>:\S+ )[^\n;]*|instantiation failed/
      .exec(message)?.[0]
      .replace(/selfType\d+/g, 'selfType')
      .replaceAll('optional_type', 'optional')
      .replace(/(?<=already exists for expression).*/, '') ?? message;
  expect(differences(sources, answers, gist)).toEqual([]);
});

test.concurrent.each(seeds)('values and errors are those of the server: seed %i', async (seed) => {
  // Without `format`, only a scalar can be shown.
  const shown = (source: string) => (programOf(`''.format([])`) ? `'%s'.format([[${source}]])` : `string(${source})`);
  const sources = expressions(seed + 1000, 300).filter(
    (one) => programOf(ruleOf(one)) && (programOf(shown(one))?.most ?? Infinity) < 100_000,
  );
  const schemas = sources.map((source) =>
    ruled(SCHEMA, { rule: ruleOf(source), message: 'unprintable', messageExpression: shown(source) }),
  );
  const answers = await both(async (judge) => {
    await judge.install(crdWith(`values${seed}`, named(schemas)));
    return judge.write(caseWith(`values${seed}`, 'all', named(sources.map(() => VALUE))), { dryRun: true });
  });
  expect(sources.length).toBeGreaterThan(50);
  expect(answers[1].errors).toHaveLength(sources.length);
  // The model's errors quote no values, so only their first word is compared. For a bad version it has one wording.
  const gist = (message: string, source: string) => {
    if (!/ evaluating rule: | for rule: /.test(message)) return message;
    return source.includes('semver(') ? 'error' : `error: ${/"object": '?(\w+)/.exec(message)?.[1]}`;
  };
  expect(differences(sources, answers, gist)).toEqual([]);
});

test.concurrent.each(seeds)("an evaluation stops at the server's budget, to the unit: seed %i", async (seed) => {
  const zeros = { type: 'array', maxItems: 1000, items: { type: 'integer' } };
  const schema = {
    ...SCHEMA,
    properties: { ...SCHEMA.properties, rows: zeros, columns: zeros, rest: { ...zeros, maxItems: 20_000 } },
  };
  // Searching a list costs its length, which fills the budget up.
  const padded = (source: string) =>
    `(${ruleOf(source)} || true) && self.rows.all(x, x in self.columns) && !(1 in self.rest)`;
  const valueWith = (rest: number) => ({
    ...VALUE,
    rows: Array(1000).fill(0),
    columns: Array(990).fill(0),
    rest: Array(rest).fill(0),
  });
  const cases = expressions(seed + 2000, 60).flatMap((source) => {
    const program = programOf(padded(source), schema);
    const { value, cost = 0 } = program?.evaluate({ self: fromSchema(valueWith(0), schema) }) ?? {};
    return value === true && program!.most < 1_100_000 ? [{ source, room: EXPRESSION_BUDGET - cost }] : [];
  });
  const judge = serverJudge(plane);
  await judge.install(
    crdWith(`budget${seed}`, named(cases.map(({ source }) => ruled(schema, { rule: padded(source) })))),
  );
  const wrong = [];
  for (const [index, { source, room }] of cases.entries()) {
    const passes = async (rest: number) =>
      !!(await judge.write(caseWith(`budget${seed}`, 'one', { [`e${index}`]: valueWith(rest) }), { dryRun: true }))
        .object;
    if (!(await passes(room))) wrong.push(`costs more: ${source}`);
    else if (await passes(room + 1)) wrong.push(`costs less: ${source}`);
  }
  expect(cases.length).toBeGreaterThan(15);
  expect(wrong).toEqual([]);
});
