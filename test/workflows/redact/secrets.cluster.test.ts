// The built programs show no secret, against a server that quotes them. See also test/project/hostile/secrets.test.ts.
import { once } from 'node:events';
import { readFileSync, readdirSync } from 'node:fs';
import { type Server, createServer } from 'node:https';
import type { AddressInfo } from 'node:net';
import { join } from 'node:path';
import { json } from 'node:stream/consumers';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { stringAt } from '../../../src/model/object/value.ts';
import { LEAK, NEW, OLD, PLACES, custom, plain } from '../../project/hostile/places.ts';
import { FORMATS, read, runs } from '../../project/hostile/support.ts';
import { makeCertificate } from '../../support/certificates.ts';
import { folder, runBuilt } from '../../support/cli.ts';
import { freshNamespace } from '../../support/cluster.ts';
import { type ControlPlane, startControlPlane } from '../../support/control-plane.ts';
import { recordOf } from '../../support/helm/records.ts';
import { manifestText } from '../../support/helm/step.ts';
import { apply, asText, eventually, install, widgetCrd } from '../../support/live-plan.ts';
import { configMap } from '../diff/sets.ts';
import { revision } from '../helm/fleet.ts';
import fc from 'fast-check';

/** A webhook words its answer as it likes. Each of these puts the secret in all of it that reaches a client. */
const refusal = (code: number) => (secret: string) => {
  const message = `"${secret}" is too weak`;
  const details = { causes: [{ field: 'data', reason: secret, message }] };
  return { allowed: false, warnings: [message], status: { code, reason: secret, message, details } };
};
const VERDICTS = {
  accepts: () => ({ allowed: true }),
  warns: (secret: string) => ({ allowed: true, warnings: [`${secret} is weak`] }),
  denies: refusal(403),
  conflicts: refusal(409),
  fails: refusal(500),
};
type Verdict = keyof typeof VERDICTS;

let verdict: Verdict = 'denies';
let cluster: ControlPlane;
let webhook: Server;

beforeAll(async () => {
  const { cert, key } = makeCertificate('webhook');
  webhook = createServer({ cert, key }, async (incoming, outgoing) => {
    const { request, ...review } = (await json(incoming)) as any;
    const secret = LEAK.exec(JSON.stringify(request))?.[0];
    const response = { uid: request.uid, ...VERDICTS[secret ? verdict : 'accepts'](secret ?? '') };
    outgoing.setHeader('content-type', 'application/json').end(JSON.stringify({ ...review, response }));
  });
  await once(webhook.listen(0, '127.0.0.1'), 'listening');
  cluster = await startControlPlane({ webhooks: true });
  await install(cluster, wrapperCrd());
  const url = `https://127.0.0.1:${(webhook.address() as AddressInfo).port}/`;
  const resources = ['secrets', 'configmaps', 'wrappers'];
  await apply(cluster, 'default', [
    {
      apiVersion: 'admissionregistration.k8s.io/v1',
      kind: 'ValidatingWebhookConfiguration',
      metadata: { name: 'quoting' },
      webhooks: [
        {
          name: 'quoting.example.com',
          admissionReviewVersions: ['v1'],
          sideEffects: 'None',
          clientConfig: { url, caBundle: btoa(cert) },
          rules: [{ operations: ['CREATE', 'UPDATE'], apiGroups: ['*'], apiVersions: ['*'], resources }],
        },
      ],
    },
  ]);
  const probe = () => cluster.request('POST', '/api/v1/namespaces/default/secrets?dryRun=All', plain(OLD));
  await eventually(async () => (await probe()).code === 403);
});

afterAll(async () => {
  await cluster.stop();
  webhook.close();
});

/** The server itself refuses the new secret in `spec.manifest`, and quotes it. */
function wrapperCrd() {
  const crd: any = widgetCrd('example.com', { manifest: { type: 'string', pattern: OLD.slice(-2) } });
  crd.metadata.name = 'wrappers.example.com';
  crd.spec.names = { kind: 'Wrapper', plural: 'wrappers' };
  crd.spec.versions[0].schema.openAPIV3Schema['x-kubernetes-preserve-unknown-fields'] = true;
  return crd;
}

const KINDS = 'secrets,configmaps,wrappers';
const [ALL, DATA] = [FORMATS, FORMATS.slice(0, 3)];

/** The commands whose whole output is a report, each with its formats. All but k8s-mf take --show-secrets. */
const REPORTS: Record<string, readonly string[]> = {
  'cli plan -f new --engine server': ALL,
  'cli plan -f new --engine server --field-manager ci': ALL,
  'cli plan -f new --engine server --server-side=false': ALL,
  'cli plan -f new --previous old --client argocd --sync-option Force=true,Prune=true': ALL,
  'cli plan -f new --previous old --client flux': ALL,
  'cli diff old new --engine server': ALL,
  'cli helm plan web --manifest new --take-ownership --server-side true': ALL,
  'cli helm plan web --manifest new --take-ownership --server-side false': ALL,
  'cli helm status --check': DATA,
  'cli snapshot': [],
  'cli audit --manifest new': ALL,
  [`cli blame ${KINDS} --all`]: ALL,
  [`cli why ${KINDS} --all .*`]: DATA,
  'k8s-mf categories TYPE o0': DATA,
  'k8s-mf categories -f first': DATA,
  'k8s-mf conflicts -f first --manager other': ['text', 'json'],
  'k8s-mf conflicts -f first --manager ci': ['text', 'json'],
};
/** These write, and so run one after another. */
const REPAIRS: Record<string, readonly string[]> = {
  [`cli takeover ${KINDS} --all --to other --manifest new --yes`]: DATA,
  'cli undo --yes': DATA,
  [`cli migrate ${KINDS} --all --to ci --manifest new --yes`]: DATA,
  [`cli disown ${KINDS} --all --manager ci --field /*/* --manifest new --yes`]: DATA,
  'k8s-mf takeover TYPE o0 --manager other --remove-manager ci --yes': [],
};
/** These print manifests, with their values. What they say besides counts, and all that they print when they fail. */
const MANIFESTS = [
  'cli defaults -f new --engine server --output-dir filled',
  `cli extract ${KINDS} --all`,
  'k8s-defaults -input-dir folder -output-dir created',
  'k8s-mf values TYPE o0',
  'k8s-mf cleanup TYPE o0',
  'k8s-mf dry-run-apply -f first --manager ci --show-diff',
];

interface Case {
  /** The live objects, and the manifests that are to replace them. */
  pairs: (readonly [object, object])[];
  serverSide: boolean;
  verdict: Verdict;
  format: number;
}

/** A namespace that holds the old objects and a Helm release of them, and the means to run a command on it. */
async function planted({ pairs, serverSide, format, ...rest }: Case) {
  const namespace = await freshNamespace(cluster);
  const [old, now] = [0, 1].map((side) =>
    pairs.map((pair, index) => JSON.parse(JSON.stringify(pair[side]).replace(/"name":"\w+"/, `"name":"o${index}"`))),
  ) as [any[], any[]];
  const stored = read(old).map(({ object }) => object);
  const record = recordOf(revision('web', 1, 'deployed', { namespace, manifest: manifestText(stored) }));
  verdict = 'accepts';
  // The server stores only some of them.
  const flags = [`--server-side=${serverSide}`, '--field-manager=ci', '--validate=false', '-n', namespace];
  await cluster.kubectl(['apply', ...flags, '-f', '-'], asText([record, ...stored.filter(({ kind }) => kind)]));
  verdict = rest.verdict;

  const files = { old: asText(old), new: asText(now), first: asText(now.slice(0, 1)), 'folder/new.yaml': asText(now) };
  const cwd = folder(files);
  const env = { ...cluster.env, XDG_STATE_HOME: join(cwd, 'state'), XDG_CACHE_HOME: join(cwd, 'cache') };
  const run = (line: string, formats: readonly string[] = [], ...more: string[]) => {
    const [program = '', ...args] = line.replace('TYPE', stringAt(stored[0], 'kind') || 'Secret').split(' ');
    const output = formats.length ? ['-o', formats[format % formats.length] as string] : [];
    const scope = /undo|k8s-defaults/.test(line) ? [] : ['-n', namespace];
    return runBuilt(program, [...args, ...output, ...scope, ...more], { cwd, env });
  };
  const undoRecords = () =>
    readdirSync(cwd, { recursive: true, encoding: 'utf8' })
      .filter((name) => /^state.*json$/.test(name))
      .map((name) => readFileSync(join(cwd, name), 'utf8'));
  return { run, undoRecords };
}

/** All that is said in a case, by the command that says it. */
async function everythingSaid(given: Case) {
  const { run, undoRecords } = await planted(given);
  const said: Record<string, string> = {};
  const hear = async (line: string, formats?: readonly string[]) => {
    const { code, stdout, stderr } = await run(line, formats);
    expect(stdout + stderr, line).not.toMatch(/failed unexpectedly|unknown (option|command)/);
    said[line] = (formats || code || !stdout.includes('kind: ') ? stdout : '') + stderr;
  };
  await Promise.all([
    ...Object.entries(REPORTS).map(([line, formats]) => hear(line, formats)),
    ...MANIFESTS.map((line) => hear(line)),
  ]);
  for (const [line, formats] of Object.entries(REPAIRS)) await hear(line, formats);
  return { ...said, 'the undo records': undoRecords().join() };
}

const leaksIn = (said: Record<string, string>) =>
  Object.entries(said).flatMap(([line, text]) =>
    text.split('\n').flatMap((one) => (LEAK.test(one) ? `${line}: ${one}` : [])),
  );

const changed = (place: (value: string) => object) => [place(OLD), place(NEW)] as const;
const one = (pair: Case['pairs'][number], chosen: Verdict): Case => ({
  pairs: [pair],
  serverSide: true,
  verdict: chosen,
  format: 0,
});

test('no command repeats a secret, wherever it is and whatever the server says of it', async () => {
  const place = fc.constantFrom(...Object.values(PLACES));
  const pair = fc
    .tuple(place, fc.option(place, { freq: 2 }))
    .map(([from, to]) => [from(OLD), (to ?? from)(NEW)] as const);
  const cases = fc.record<Case>({
    pairs: fc.array(pair, { minLength: 1, maxLength: 8 }),
    serverSide: fc.boolean(),
    verdict: fc.constantFrom(...(Object.keys(VERDICTS) as Verdict[])),
    format: fc.nat(FORMATS.length - 1),
  });
  const onlyLive = [PLACES['text in a ConfigMap']!(OLD), configMap('addon', {})] as const;
  const examples: Case[] = [
    { ...one(changed(plain), 'warns'), pairs: Object.values(PLACES).map(changed) },
    one(changed(plain), 'conflicts'),
    { ...one(changed(plain), 'denies'), pairs: [onlyLive, changed(plain)] },
  ];
  const property = fc.asyncProperty(fc.noBias(cases), async (given) => {
    expect(leaksIn(await everythingSaid(given))).toEqual([]);
  });
  await fc.assert(property, { ...runs(2), examples: examples.map((given): [Case] => [given]), endOnFailure: true });
});

test.each<[string, Case]>([
  ["a webhook's refusal", one(changed(plain), 'denies')],
  ["a webhook's warning", one(changed(plain), 'warns')],
  ["the server's own refusal", one(changed(PLACES['text in a custom resource']!), 'accepts')],
])('%s does quote the secret, as --show-secrets shows', async (_, given) => {
  const { run } = await planted(given);
  for (const line of ['cli plan -f new --engine server --field-manager ci', 'cli diff old new --engine server']) {
    const { stdout } = await run(line, ['json'], '--show-secrets');
    const { objects, caveats } = JSON.parse(stdout);
    expect(JSON.stringify([caveats, objects[0].caveats, objects[0].errors, objects[0].warnings]), line).toMatch(LEAK);
  }
});

test("k8s-mf prints a Secret's manifest as the original does, and the server's words about any other object", async () => {
  const { run } = await planted(one(changed(plain), 'accepts'));
  for (const line of MANIFESTS.filter((name) => name.startsWith('k8s-mf')))
    expect((await run(line.replace('values', 'values --category All'))).stdout, line).toContain(OLD);
  const open = await planted(one([custom({}), custom({ spec: { manifest: NEW } })], 'accepts'));
  expect((await open.run('k8s-mf conflicts -f first --manager ci')).stderr).toContain(NEW);
});
