// Holds a Helm plan against what the real Helm did. It needs no cluster, so recordings go through it too.
import { isDeepStrictEqual } from 'node:util';
import { identityOf, label, storageKey } from '../../../src/model/object/identity.ts';
import { knowable } from '../stored.ts';
import { decodeRecord, isRecord } from './records.ts';
import { firstDifference } from '../compare.ts';

/** One run of Helm: the objects and records before and after it, and what it said. */
export interface Observed {
  readonly before: any[];
  readonly after: any[];
  readonly code: number | null;
  readonly stderr: string;
}

const keyOf = (object) => storageKey(identityOf(object));

const releasesIn = (objects) =>
  objects
    .filter(isRecord)
    .map(decodeRecord)
    .sort((left, right) => left.version - right.version);

/** Where the plan was wrong; empty if it was right. */
export function disagreements(plan, { before, after, code, stderr }: Observed): string[] {
  const faults: string[] = [];
  const expect = (what: string, predicted: unknown, real: unknown) => {
    const found = firstDifference(real, predicted);
    if (found) faults.push(`${what}${found.where}: predicted ${clip(found.model)}, but was ${clip(found.server)}`);
  };
  const steps = plan.rollback ? [plan, plan.rollback] : [plan];
  expect('success', plan.outcome.status === 'deployed', code === 0);

  const [old, now] = [releasesIn(before), releasesIn(after)];
  const added = now.filter(({ version }) => version > (old.at(-1)?.version ?? 0));
  const stored = steps.filter(({ outcome }) => outcome.status !== 'refused');
  expect(
    'new revisions',
    stored.map(({ release }) => [release.revision, release.method]),
    added.map((one) => [one.version, one.apply_method ?? 'csa']),
  );
  const { outcome } = steps.at(-1);
  if (added.length) expect('status', outcome.status, added.at(-1).info.status);
  expect(
    'deployed revision',
    outcome.deployedRevision,
    now.findLast(({ info }) => info.status === 'deployed')?.version,
  );
  if (now.length && now.at(-1).info.status !== 'uninstalled')
    expect('next method', outcome.nextMethod, now.at(-1).apply_method ?? 'csa');

  const byKey = (objects) =>
    new Map<string, any>(objects.filter((one) => !isRecord(one)).map((one) => [keyOf(one), one]));
  const [start, real] = [byKey(before), byKey(after)];
  const predicted = steps.reduce(afterStep, start);
  for (const key of new Set([...predicted.keys(), ...real.keys()])) {
    const [ours, theirs] = [predicted.get(key), real.get(key)];
    expect(label(identityOf(ours ?? theirs)), knowable(ours), knowable(withoutServerAssigned(theirs, ours)));
  }
  for (const object of plan.rollback ? [] : plan.objects) {
    if (object.kind !== 'Deployment' || !['update', 'unchanged'].includes(object.action) || !isReached(object))
      continue;
    const [was, is] = [start, real].map((objects) => objects.get(storageKey(object)).spec);
    const rolls = !isDeepStrictEqual(was.template, is.template) && was.replicas > 0 && is.replicas > 0;
    expect(`restart of ${object.name}`, object.restartsPods, rolls);
  }
  if (!plan.rollback) expect('conflicts', predictedConflicts(plan, stderr), reportedConflicts(stderr));
  return faults;
}

const isReached = (object) => !object.caveats.some(({ code }) => code === 'NOT_REACHED');

function afterStep(state: Map<string, any>, { objects, hooks, outcome }) {
  const next = new Map(state);
  const runHooks = (phase) => {
    for (const hook of hooks.filter(({ runs, result, event }) => runs && result && event.startsWith(phase))) {
      const policy = hook.result.metadata.annotations['helm.sh/hook-delete-policy'] ?? '';
      if (policy.includes('hook-succeeded')) next.delete(storageKey(hook));
      else next.set(storageKey(hook), hook.result);
    }
  };
  runHooks('pre');
  const lost = objects.filter(({ warnings }) => warnings.some(({ code }) => code === 'LEFT_DELETED'));
  for (const hook of lost) next.delete(storageKey(hook));
  const written = new Set(outcome.written.map(storageKey));
  for (const object of objects.filter((one) => written.has(storageKey(one)) && !one.event)) {
    if (object.action === 'delete') next.delete(storageKey(object));
    else if (object.result) next.set(storageKey(object), object.result);
  }
  runHooks('post');
  for (const { managedFields, ...identity } of outcome.folded) {
    const live = next.get(storageKey(identity));
    next.set(storageKey(identity), { ...live, metadata: { ...live.metadata, managedFields } });
  }
  return next;
}

/** Helm names the conflicts of the objects that it gets to, unless a create fails and it reports only that. */
function predictedConflicts({ objects }, stderr: string) {
  if (
    !stderr.includes('conflict occurred') &&
    /failed to create resource|unable to (?:continue|build)|hooks failed|failed to install CRD/.test(stderr)
  )
    return [];
  const named = objects.filter((object) => object.action === 'conflict' && isReached(object));
  return named.flatMap(({ conflicts }) => conflicts.map(({ manager, field }) => `${manager} ${field}`)).sort();
}

function reportedConflicts(stderr: string) {
  const message = stderr.slice(stderr.search(/^Error: /m));
  const groups = message.matchAll(
    /conflicts? with "([^"]+)"(?: with subresource "\w+")?(?: using [\w./-]+)?:((?: \S+)|(?:\n- \S+)+)/g,
  );
  return [...groups]
    .flatMap(([, manager, fields]) =>
      fields
        .trim()
        .split('\n')
        .map((field) => `${manager} ${field.replace(/^- /, '')}`),
    )
    .sort();
}

/** The real object, less what only a server can supply and a plan therefore leaves out. */
function withoutServerAssigned(object, predicted) {
  if (!object || !predicted) return object;
  const copy = structuredClone(object);
  if (copy.kind === 'Service') {
    for (const key of ['clusterIP', 'clusterIPs', 'healthCheckNodePort'])
      if (!predicted.spec[key]) delete copy.spec[key];
    copy.spec.ports?.forEach((port, index) => predicted.spec.ports?.[index]?.nodePort || delete port.nodePort);
  }
  // The server's own controller writes a CRD's status a moment later.
  if (copy.kind === 'CustomResourceDefinition') {
    const isPredicted = predicted.metadata.managedFields.some(({ subresource }) => subresource);
    copy.metadata.managedFields = copy.metadata.managedFields.filter(({ subresource }) => isPredicted || !subresource);
  }
  return copy;
}

const clip = (value: unknown) => JSON.stringify(value)?.slice(0, 200);
