// What counts as the same stored object. The fuzzer, the recordings and the agreement scores all compare with this.
import { type JsonMap, isList, isMap } from '../../src/model/object/value.ts';

export interface Disagreement {
  readonly where: string;
  readonly server?: unknown;
  readonly model?: unknown;
}

/** An object less what only a server can supply. `known` is the text of all that the model was given. */
export function comparable(stored: JsonMap, live: any, known: string): any {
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
    for (const condition of status?.conditions ?? []) drop(condition, 'lastUpdateTime', 'lastTransitionTime');
  }
  if (object.kind === 'APIService' && !live) drop(status?.conditions?.[0], 'lastTransitionTime');
  if (object.kind === 'Pod' && !live) drop(status?.conditions?.[0], 'lastTransitionTime');
  return object;
}

/** The first place at which two values differ. A list's index is given as `*`, so that like findings can be counted. */
export function firstDifference(server: any, predicted: any, where = ''): Disagreement | undefined {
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
