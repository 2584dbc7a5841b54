import * as v from 'valibot';
import { FieldwiseError } from '../../model/errors/errors.ts';
import { type JsonMap, listAt, mapAt, stringAt } from '../../model/object/value.ts';
import { type Location, parseDocuments } from '../../model/yaml/read.ts';

export type Section = 'clusters' | 'users' | 'contexts';

/** One file's entries, by name. */
export interface Kubeconfig extends Readonly<Record<Section, ReadonlyMap<string, JsonMap>>> {
  readonly currentContext: string;
}

const text = v.nullish(v.string('a string'));
const flag = v.nullish(v.boolean('true or false'));
const texts = (...keys: readonly string[]): v.ObjectEntries => Object.fromEntries(keys.map((key) => [key, text]));
const list = (item: v.GenericSchema): v.GenericSchema => v.nullish(v.array(item, 'a list'));
const strings = list(v.string('a string'));
// Valibot takes a list for an object.
const notList = v.custom((value) => !Array.isArray(value), 'a map');
const map = (entries: v.ObjectEntries): v.GenericSchema =>
  v.nullish(v.intersect([notList, v.looseObject(entries, 'a map')]));

const SHAPE = map({
  ...texts('current-context'),
  apiVersion: v.nullish(v.picklist(['', 'v1'], '"v1"')),
  kind: v.nullish(v.picklist(['', 'Config'], '"Config"')),
  contexts: list(map({ name: text, context: map(texts('cluster', 'user', 'namespace')) })),
  clusters: list(
    map({
      name: text,
      cluster: map({
        ...texts('server', 'tls-server-name', 'certificate-authority', 'certificate-authority-data', 'proxy-url'),
        'insecure-skip-tls-verify': flag,
        'disable-compression': flag,
      }),
    }),
  ),
  users: list(
    map({
      name: text,
      user: map({
        ...texts('client-certificate', 'client-certificate-data', 'client-key', 'client-key-data'),
        ...texts('token', 'tokenFile', 'username', 'password', 'as', 'as-uid'),
        'as-groups': strings,
        'as-user-extra': v.nullish(v.record(v.string(), strings, 'a map')),
        exec: map({
          ...texts('apiVersion', 'command', 'installHint', 'interactiveMode'),
          args: strings,
          env: list(map(texts('name', 'value'))),
          provideClusterInfo: flag,
        }),
      }),
    }),
  ),
});

/** Reads one kubeconfig. As in kubectl, only its first document counts, and unknown fields are ignored. */
export function parseKubeconfig(content: string, file: string): Kubeconfig {
  const [document] = parseDocuments(content, file);
  const invalid = (location: Location, problem: string): FieldwiseError =>
    new FieldwiseError('KUBECONFIG_INVALID', `not a valid kubeconfig: ${problem}`, {
      source: { file, line: document?.lineOf(location) ?? 1 },
      hint: 'Correct the file, or name another with --kubeconfig.',
    });
  const [issue] = v.safeParse(SHAPE, document?.value, { abortEarly: true }).issues ?? [];
  if (issue) {
    const location = (issue.path ?? []).map(({ key }) => key as string | number);
    throw invalid(location, `${location.join('.') || 'the file'} must be ${issue.message}`);
  }

  const section = (key: Section): Map<string, JsonMap> => {
    const entries = new Map<string, JsonMap>();
    for (const [index, entry] of listAt(document?.value, key).entries()) {
      const name = stringAt(entry, 'name');
      if (entries.has(name)) throw invalid([key, index], `two ${key} are named "${name}"`);
      entries.set(name, mapAt(entry, key.slice(0, -1)));
    }
    return entries;
  };
  return {
    currentContext: stringAt(document?.value, 'current-context'),
    clusters: section('clusters'),
    users: section('users'),
    contexts: section('contexts'),
  };
}
