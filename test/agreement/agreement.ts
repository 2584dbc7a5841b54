// Holds offline plans and diffs against a real API server, on random histories of realistic manifests.
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { random } from './fuzz/random.ts';
import { firstDifference } from '../support/compare.ts';
import { CONTEXT_PLUGINS, type Cluster } from '../support/control-plane.ts';
import { editor } from './edits.ts';
import { decided, judgePlan, withoutOwners } from './judge.ts';
import { type Verdict, groupBy } from './scores.ts';
import { type Api, type Files, type Settings, apiOf, readManifests, runCli, until } from './session.ts';
import { type Case, type Draft, type Lab, PLAN_SUITES, each } from './suites.ts';

export const SUITES = [...Object.keys(PLAN_SUITES), 'diff'];
export const VALUE_CHECKS = 'value checks';
const NAMESPACE = 'agreement';

interface Run extends Lab {
  readonly settings: Settings;
  readonly crds: readonly any[];
  readonly kubeVersion: string;
}

/** The cluster must be bare, and is left with every object that the cases stored. */
export async function playAgreement(cluster: Cluster, settings: Settings, suites = SUITES): Promise<Verdict[]> {
  const api = apiOf(cluster);
  const all = await readManifests(cluster, settings.manifests);
  await cluster.request('POST', '/api/v1/namespaces', { metadata: { name: NAMESPACE } });
  const crds = await installCrds(cluster, api, all);
  await api.discover(all);
  // These two must carry the name of the API that they add, so they cannot be copied under another name.
  const objects = all.filter(
    (one) => api.resourceOf(one) && !['CustomResourceDefinition', 'APIService'].includes(one.kind),
  );
  const { major, minor } = (await cluster.request('GET', '/version')).body;
  const edit = editor(withoutKey(objects, 'nodePort'));
  const run: Run = { cluster, api, edit, settings, crds, kubeVersion: `--kube-version=${major}.${minor}` };

  const draft = drafter(api, objects, settings.seed);
  const verdicts: Verdict[] = [];
  for (const suite of suites) {
    const drafts = Array.from({ length: settings.cases }, (_, index) => draft(SUITES.indexOf(suite) * 1e5 + index));
    const judged = await (suite === 'diff' ? scoreDiffs(run, drafts) : scorePlans(run, suite, drafts));
    if (!judged.length) throw new Error(`the server gave a verdict on no case of the suite ${suite}`);
    verdicts.push(...judged);
  }
  return verdicts;
}

const withoutKey = (value: unknown, dropped: string): any =>
  JSON.parse(JSON.stringify(value), (key, child) => (key === dropped ? undefined : child));

const defines = ({ spec }: any, object: any): boolean =>
  object.kind === spec.names.kind && object.apiVersion.startsWith(`${spec.group}/`);
const crdsFor = (crds: readonly any[], objects: readonly any[]): any[] =>
  crds.filter((crd) => objects.some((object) => defines(crd, object)));

/** Creates the CRDs that the manifests use, waits until kubectl could use them, and gives them as they were sent. */
async function installCrds(cluster: Cluster, api: Api, all: readonly any[]): Promise<any[]> {
  const found = all.filter(({ kind }) => kind === 'CustomResourceDefinition');
  const crds = crdsFor([...new Map(found.map((crd) => [crd.metadata.name, crd])).values()], all);
  const exampleOf = (crd: any): any => all.find((object) => defines(crd, object));
  await api.discover(crds);
  for (const crd of crds) {
    // No conversion webhook runs here, so such a CRD keeps only the version that the manifests use.
    if (crd.spec.conversion?.strategy === 'Webhook') {
      const used = crd.spec.versions.find(({ name }: any) => exampleOf(crd).apiVersion.endsWith(`/${name}`));
      crd.spec = { ...crd.spec, conversion: undefined, versions: [{ ...used, storage: true }] };
    }
    if ((await api.create(crd)).ok) continue;
    // An older server lacks some CEL functions.
    crd.spec = withoutKey(crd.spec, 'x-kubernetes-validations');
    const { ok, body } = await api.create(crd);
    if (!ok) throw new Error(`${crd.metadata.name}: ${body.message}`);
  }
  for (const { spec } of crds) {
    const example = {
      apiVersion: `${spec.group}/${spec.versions.find(({ served }: any) => served).name}`,
      kind: spec.names.kind,
    };
    await until(`${example.kind} is served`, async () => {
      await api.discover([example]);
      const published = JSON.stringify((await cluster.request('GET', '/openapi/v3')).body);
      return Boolean(api.resourceOf(example) && published.includes(`apis/${example.apiVersion}`));
    });
  }
  return crds;
}

/** Picks the manifest for a case's number: a third are workloads, and a third are spread evenly over the kinds. */
function drafter(api: Api, objects: readonly any[], seed: number): (number: number) => Draft {
  const byKind = [...groupBy(objects, ({ kind }) => kind).values()];
  const workloads = objects.filter(({ spec }) => spec?.template || spec?.jobTemplate);
  let nodePorts = 0;
  return (number) => {
    const rng = random(seed, number);
    const base = structuredClone(
      rng.pick(rng.pick([workloads.length ? workloads : objects, objects, rng.pick(byKind)])),
    );
    base.metadata.name = `case-${number}`;
    if (api.resourceOf(base).namespaced) base.metadata.namespace = NAMESPACE;
    else delete base.metadata.namespace;
    // Cases are planned together, so no two may name the same node port.
    for (const port of base.kind === 'Service' ? (base.spec.ports ?? []) : [])
      port.nodePort &&= 30_000 + (nodePorts++ % 2700);
    return { base, rng };
  };
}

async function ask({ settings, kubeVersion }: Run, args: readonly string[], files: Files): Promise<Map<string, any>> {
  const version = args.includes('--live=snapshot.json') ? [] : [kubeVersion];
  const { objects } = JSON.parse(await runCli(settings, [...args, ...version, '--output=json'], files));
  return new Map(objects.map((object: any) => [object.name, object]));
}

/** Plans each case twice, from a file of saved objects and from a snapshot, and holds both to the real write. */
async function scorePlans(run: Run, suite: string, drafts: readonly Draft[]): Promise<Verdict[]> {
  const { prepare, deploy } = PLAN_SUITES[suite]!;
  const { settings, cluster } = run;
  const filesOf = (cases: readonly Case[]): Files => {
    const manifests = cases.map(({ manifest }) => manifest);
    const live = [...crdsFor(run.crds, manifests), ...cases.flatMap((one) => one.live ?? [])];
    return { 'manifest.yaml': manifests, 'live.yaml': live };
  };
  const cases = await prepare(run, drafts);
  const take = ['snapshot', '--filename=manifest.yaml', '--show-secrets'];
  writeFileSync(
    join(settings.scratch, 'snapshot.json'),
    await runCli(settings, take, filesOf(cases), cluster.kubeconfig),
  );
  const answers = await deploy(run, cases);
  const answered = cases.flatMap((one, index) => (answers[index] ? [{ ...one, expected: answers[index] }] : []));

  const verdicts: Verdict[] = [];
  for (const [source, file] of Object.entries({ 'saved file': 'live.yaml', snapshot: 'snapshot.json' })) {
    for (const group of groupBy(answered, ({ flags }) => flags.join()).values()) {
      const bare = `--disable-admission-plugins=${CONTEXT_PLUGINS.join()}`;
      const args = ['plan', '--filename=manifest.yaml', `--live=${file}`, '--show-secrets', bare, ...group[0]!.flags];
      const plans = await ask(run, args, filesOf(group));
      for (const one of group) {
        const { manifest, live, expected } = one;
        const planned = plans.get(manifest.metadata.name);
        verdicts.push({
          score: `${expected.isValueCheck ? VALUE_CHECKS : suite}, ${source}`,
          name: `${manifest.kind} ${manifest.metadata.name}`,
          outcome: expected.action,
          fault: judgePlan(expected, planned, manifest, live),
          files: filesOf([one]),
          answers: { args, expected, planned },
        });
      }
    }
  }
  return verdicts;
}

/** Two manifests must differ exactly when the server would store them differently. */
async function scoreDiffs(run: Run, drafts: readonly Draft[]): Promise<Verdict[]> {
  const stored = async (object: any): Promise<any> => {
    const { ok, body } = await run.api.apply(object, 'deployer', 'dryRun=All');
    return ok ? withoutOwners(decided(body, object)) : undefined;
  };
  const made = await each(drafts, async ({ base: left, rng }) => {
    const storedLeft = await stored(left);
    if (!storedLeft) return [];
    // Half of the right sides start as the server's own spelling of the left.
    const right = run.edit(rng.chance(0.5) ? storedLeft : left, rng, rng.below(2));
    const storedRight = await stored(right);
    return storedRight ? [{ left, right, difference: firstDifference(storedLeft, storedRight) }] : [];
  });
  const pairs = made.flat();
  const filesOf = (some: typeof pairs): Files => {
    const lefts = some.map(({ left }) => left);
    return { 'left.yaml': lefts, 'right.yaml': some.map(({ right }) => right), 'crds.yaml': crdsFor(run.crds, lefts) };
  };
  const files = filesOf(pairs);
  const args = ['diff', 'left.yaml', 'right.yaml', ...(files['crds.yaml']!.length ? ['--crds=crds.yaml'] : [])];
  const reported = await ask(run, args, files);
  return pairs.map((pair) => {
    const { left, difference } = pair;
    const found = reported.get(left.metadata.name);
    const missed =
      difference && !found?.changes?.length ? { ...difference, where: `(missed) ${difference.where}` } : undefined;
    const invented = found && !difference ? { where: `(false difference) ${found.changes?.[0]?.field}` } : undefined;
    return {
      score: 'diff',
      name: `${left.kind} ${left.metadata.name}`,
      outcome: difference ? 'different' : 'same',
      fault: missed ?? invented,
      files: filesOf([pair]),
      answers: { args, difference, found },
    };
  });
}
