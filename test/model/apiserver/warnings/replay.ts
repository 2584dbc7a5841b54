// Runs the cases on a real server and on the model. Each answer is a sorted list of lines such as `create: WARNING`.
import type { Outcome, Write } from '../../../../src/model/apiserver/requests.ts';
import { write } from '../../../../src/model/apiserver/write.ts';
import { identityOf } from '../../../../src/model/object/identity.ts';
import type { JsonMap } from '../../../../src/model/object/value.ts';
import { loadBundle, withFeatureGates } from '../../../../src/model/schema/bundle.ts';
import { createCatalog } from '../../../../src/model/schema/catalog.ts';
import type { GateOverrides } from '../../../../src/model/schema/feature-gates.ts';
import { withEnginesLoaded } from '../../../../src/cluster/state.ts';
import { type Cluster, CONTEXT_PLUGINS, type Reply } from '../../../support/control-plane.ts';
import { installCrds, pathOf } from '../../../support/writes.ts';
import { type Case, CASES, GADGETS, nameOf } from './cases.ts';

export const RECORDING = new URL('recorded.json', import.meta.url);
/** By case and line: the minor versions that answered with it. */
export type Recording = Record<string, Record<string, string>>;

export const headerWarnings = ({ warning = '' }: Reply): string[] =>
  [...warning.matchAll(/299 - "((?:[^"\\]|\\.)*)"/g)].map((match) => match[1]!.replace(/\\(.)/g, '$1'));

export const modelWarnings = ({ warnings = [] }: Pick<Outcome, 'warnings'>): string[] =>
  warnings.flatMap(({ code, message }) => (code === 'SERVER_WARNING' ? message.replace('the server warns: ', '') : []));

const patchesOf = ({ change }: Case) => Object.entries({ same: {}, ...(change && { change }) });

export async function askServer(cluster: Cluster): Promise<Record<string, string[]>> {
  await installCrds(cluster, [GADGETS]);
  const answers: Record<string, string[]> = {};
  for (const one of CASES) {
    const path = pathOf(identityOf(one.object));
    const linesOf = (step: string, reply: Reply) =>
      // A field that an older version lacks is dropped with a warning, and the model reports it as dropped.
      (reply.ok ? headerWarnings(reply) : ['refused']).flatMap((text) =>
        text.startsWith('unknown field') ? [] : `${step}: ${text}`,
      );
    const created = await cluster.request('POST', path.replace(/\/[^/]*$/, ''), one.object);
    const lines = linesOf('create', created);
    for (const [step, patch] of created.ok ? patchesOf(one) : [])
      lines.push(...linesOf(step, await cluster.request('PATCH', path, patch, 'application/merge-patch+json')));
    answers[nameOf(one)] = lines.sort();
  }
  return answers;
}

export async function modelServer(version: string, crds: readonly JsonMap[] = [GADGETS], gates: GateOverrides = {}) {
  const bundle = withFeatureGates(await loadBundle(version), gates);
  const catalog = createCatalog(bundle, crds);
  await withEnginesLoaded({ crds }, []);
  const admission = { lookup: () => ({ objects: [], isComplete: false }), disabledPlugins: CONTEXT_PLUGINS };
  return { catalog, now: '2030-01-01T00:00:00Z', admission };
}

export async function askModel(version: string, gates?: GateOverrides): Promise<Record<string, string[]>> {
  const server = await modelServer(version, [GADGETS], gates);
  const answer = (one: Case): string[] => {
    const object = JSON.parse(JSON.stringify(one.object));
    let live: JsonMap | undefined;
    const send = (step: string, request: Write): string[] => {
      const outcome = write(request, live, server);
      if (outcome.status !== 'stored') return [`${step}: refused`];
      live = outcome.object;
      return modelWarnings(outcome).map((text) => `${step}: ${text}`);
    };
    const lines = send('create', { verb: 'create', object, manager: 'test' });
    for (const [step, patch] of live ? patchesOf(one) : [])
      lines.push(...send(step, { verb: 'patch', type: 'merge', target: identityOf(object), patch, manager: 'test' }));
    return lines.sort();
  };
  return Object.fromEntries(CASES.map((one) => [nameOf(one), answer(one)]));
}
