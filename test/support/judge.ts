// Holds the model's outcome of one write against a real server's answer.
import type { Outcome, Write } from '../../src/model/apiserver/requests.ts';
import { write as model } from '../../src/model/apiserver/write.ts';
import { formatPath } from '../../src/model/fields/path.ts';
import { type JsonMap, at, isList, isMap } from '../../src/model/object/value.ts';
import type { Catalog } from '../../src/model/schema/catalog.ts';
import type { Answer } from './writes.ts';

export interface Disagreement {
  readonly where: string;
  readonly server?: unknown;
  readonly model?: unknown;
}

/** The model's outcome, at the time that the server's answer shows. */
export function predict(write: Write, live: JsonMap | undefined, answer: Answer, catalog: Catalog): Outcome {
  const entries: any[] = (answer.status === 'stored' && (answer.object as any).metadata.managedFields) || [];
  const times: string[] = entries.map((entry) => entry.time ?? '');
  return model(write, live, { catalog, now: times.sort().at(-1) || '2030-01-01T00:00:00Z' });
}

export function judge(
  write: Write,
  live: any,
  answer: Answer,
  outcome: Outcome,
  dryRun = false,
): Disagreement | undefined {
  if (answer.status === 'stored' && outcome.status === 'stored') {
    const known = JSON.stringify([write, live]);
    const [server, predicted] = [answer.object, outcome.object].map((one) => comparable(one, live, known));
    // The server may store a write that changes only times, but one that it does not store has changed nothing.
    const [kept, expected] = [answer.object, outcome.object].map((one) => at(one, 'metadata', 'resourceVersion'));
    const idle =
      live &&
      !dryRun &&
      live.spec?.type !== 'ExternalName' &&
      // The time that the server gives a request's condition may be the one that it had.
      live.kind !== 'CertificateSigningRequest' &&
      !live.metadata.deletionTimestamp &&
      kept === live.metadata.resourceVersion &&
      kept !== expected;
    return firstDifference(server, predicted, '') ?? (idle ? { where: '/metadata/resourceVersion' } : undefined);
  }
  const said =
    outcome.status === 'conflict'
      ? outcome.conflicts.map(({ owner, path }) => `${owner.manager} ${formatPath(path)}`).sort()
      : outcome.status === 'invalid' && outcome.errors.map((error) => `${error.field} ${error.message}`);
  if (answer.status !== outcome.status) {
    const server = answer.status === 'stored' ? undefined : answer;
    return { where: `${answer.status}, not ${outcome.status}`, server, model: said };
  }
  const differs = answer.status === 'conflict' && String(answer.conflicts) !== String(said);
  return differs ? { where: 'conflicts', server: answer.conflicts, model: said } : undefined;
}

/** An object less what only a server can supply. `known` is the text of all that the model was given. */
function comparable(stored: JsonMap, live: any, known: string): unknown {
  const object: any = structuredClone(stored);
  const { metadata, spec, status } = object;
  const drop = (parent: any, ...keys: string[]): void => keys.forEach((key) => delete parent?.[key]);
  const dropNew = (parent: any, ...keys: string[]): void =>
    drop(parent, ...keys.filter((key) => !known.includes(`"${key}":${JSON.stringify(parent?.[key])}`)));

  drop(metadata, 'resourceVersion', 'selfLink');
  if (!live) drop(metadata, 'uid', 'creationTimestamp');
  metadata.managedFields &&= Object.fromEntries(
    metadata.managedFields.map(({ manager, operation, apiVersion, subresource = '', time, fieldsV1 }: any) => [
      `${manager} ${operation} ${apiVersion} ${subresource}${time || operation === 'Apply' ? '' : ' untimed'}`,
      fieldsV1,
    ]),
  );
  if (object.kind === 'Service') {
    if (!known.includes(`"${spec.clusterIP}"`)) drop(spec, 'clusterIP', 'clusterIPs');
    dropNew(spec, 'healthCheckNodePort');
    // The server stores this for an ExternalName but hides it, so a live object does not say whether it is there.
    if (spec.type === 'ExternalName') {
      drop(spec, 'internalTrafficPolicy');
      for (const fields of Object.values<any>(metadata.managedFields ?? {}))
        drop(fields['f:spec'], 'f:internalTrafficPolicy');
    }
    for (const port of spec.ports ?? []) dropNew(port, 'nodePort');
  }
  if (object.kind === 'Job' && !live && !spec.manualSelector) {
    drop(spec, 'selector');
    for (const { labels } of [metadata, spec.template.metadata]) {
      drop(labels, 'controller-uid', 'batch.kubernetes.io/controller-uid');
    }
  }
  if (object.kind === 'PersistentVolume') drop(status, 'lastPhaseTransitionTime');
  if (object.kind === 'CertificateSigningRequest') {
    if (!live) drop(spec, 'username', 'uid', 'groups', 'extra');
    for (const condition of status.conditions ?? []) drop(condition, 'lastUpdateTime', 'lastTransitionTime');
  }
  if (object.kind === 'APIService' && !live) drop(status.conditions?.[0], 'lastTransitionTime');
  if (object.kind === 'Pod' && !live) drop(status.conditions?.[0], 'lastTransitionTime');
  return object;
}

function firstDifference(server: any, predicted: any, where: string): Disagreement | undefined {
  const lists = isList(server) && isList(predicted);
  if (!lists && !(isMap(server) && isMap(predicted))) {
    return server === predicted ? undefined : { where, server, model: predicted };
  }
  for (const key of new Set([server, predicted].flatMap(Object.keys))) {
    const found = firstDifference((server as any)[key], (predicted as any)[key], `${where}/${lists ? '*' : key}`);
    if (found) return found;
  }
  return undefined;
}
