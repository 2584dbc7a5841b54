import type { Notice } from '../../../model/errors/errors.ts';
import { type Json, type JsonMap, at, isMap, listAt, mapAt, stringAt } from '../../../model/object/value.ts';
import { type Container, type StoreKind, type Stores, containerError, entryOf, findStore } from './containers.ts';

/** Text in which variables have been expanded. */
export interface Resolved {
  readonly text: string;
  /** The parts that came from a Secret. */
  readonly secrets: readonly string[];
  /** Why parts of it are placeholders or assumptions. */
  readonly caveats: readonly Notice[];
}

/** A container's variable by its name, or undefined when nothing sets it. */
export type Environment = (name: string) => Variable | undefined;

interface Variable extends Resolved {
  /** Set if the variable is unset unless this `envFrom` source, which is not in the input, defines it. */
  readonly perhapsFrom?: string;
}

/** Linux's limit on the length of one variable or argument. */
const MAX_LENGTH = 128 * 1024;

/** A placeholder for a value that the input does not hold. YAML reads it as one string in any position. */
export function placeholder(name: string): string {
  return `<unknown ${name.replace(/[^\w.-]/g, '_')}>`;
}

export function hasPlaceholder(text: string): boolean {
  return /<unknown [\w.-]*>/.test(text);
}

export function literal(text: string): Resolved {
  return { text, secrets: [], caveats: [] };
}

/** The variables of a container, with the kubelet's precedence: `env` over `envFrom`, later over earlier. */
export function environmentOf(container: Container, stores: Stores): Environment {
  const declared = new Map<string, Variable>();
  const environment: Environment = (name) => declared.get(name) ?? imported(name, container, stores);
  for (const entry of listAt(container.spec, 'env').filter(isMap)) {
    const name = stringAt(entry, 'name');
    const value = at(entry, 'value') ?? '';
    const from = at(entry, 'valueFrom');
    const variable =
      value === '' && isMap(from)
        ? referenced(name, from, container, stores)
        : expandReferences(value, `the value of ${name}`, environment, container);
    if (variable) declared.set(name, variable);
  }
  return environment;
}

/** Replaces each `$(NAME)` as the kubelet does: `$$` is a dollar sign, and an unset name stays as written. */
export function expandReferences(value: Json, what: string, environment: Environment, container: Container): Resolved {
  if (typeof value !== 'string')
    throw containerError(container, 'INVALID_CONTAINER', `${what} is not a string`, 'Put it in quotes.');
  const secrets = new Set<string>();
  const caveats = new Set<Notice>();
  let added = 0;
  const text = value.replace(/\$(?:\$|\(([^)]*)\))/g, (written, name: string | undefined) => {
    if (name === undefined) return '$';
    const variable = environment(name) ?? unsetReference(name, written);
    for (const secret of variable.secrets) secrets.add(secret);
    for (const caveat of variable.caveats) caveats.add(caveat);
    added += variable.text.length;
    if (added > MAX_LENGTH) throw containerError(container, 'INVALID_CONTAINER', `${what} expands past 128 KiB`);
    return variable.text;
  });
  return { text, secrets: [...secrets], caveats: [...caveats] };
}

function unsetReference(name: string, written: string): Resolved {
  if (!/^[A-Z_][A-Z\d_]*$/.test(name)) return literal(written);
  const message = `no variable ${name} is declared before its use, so ${written} stays as written`;
  return { ...literal(written), caveats: [{ code: 'UNSET_VARIABLE', message }] };
}

/** A variable whose value the input does not hold. */
export function unknownVariable(name: string, reason: string): Resolved {
  const message = `${name} ${reason}; ${placeholder(name)} stands in for it`;
  return { ...literal(placeholder(name)), caveats: [{ code: 'UNKNOWN_VARIABLE', message }] };
}

function stored(text: string, kind: StoreKind): Resolved {
  return { text, secrets: kind === 'Secret' ? [text] : [], caveats: [] };
}

function imported(name: string, container: Container, stores: Stores): Variable | undefined {
  let absent: string | undefined;
  for (const source of listAt(container.spec, 'envFrom').toReversed()) {
    const prefix = stringAt(source, 'prefix');
    if (!name.startsWith(prefix)) continue;
    const kind = at(source, 'secretRef') ? 'Secret' : 'ConfigMap';
    const storeName = stringAt(source, kind === 'Secret' ? 'secretRef' : 'configMapRef', 'name');
    const store = findStore(stores, container, kind, storeName);
    if (!store) absent ??= `${kind} ${storeName}`;
    const text = store && entryOf(store, name.slice(prefix.length), 'environment');
    if (text === undefined) continue;
    const message = `${name} is taken from ${kind} ${storeName}, but ${absent}, which is not in the input, may override it`;
    return { ...stored(text, kind), caveats: absent ? [{ code: 'UNKNOWN_VARIABLE', message }] : [] };
  }
  if (!absent) return undefined;
  return { ...unknownVariable(name, `may come from ${absent}, which is not in the input`), perhapsFrom: absent };
}

function referenced(name: string, from: JsonMap, container: Container, stores: Stores): Resolved | undefined {
  const fieldPath = stringAt(from, 'fieldRef', 'fieldPath');
  if (fieldPath) {
    const text = podField(fieldPath, container);
    return text ? literal(text) : unknownVariable(name, `is the pod's ${fieldPath}, which only the cluster knows`);
  }
  const kind = at(from, 'secretKeyRef') ? 'Secret' : 'ConfigMap';
  const reference = at(from, kind === 'Secret' ? 'secretKeyRef' : 'configMapKeyRef');
  if (!reference) return unknownVariable(name, 'is set when the pod starts');
  const [storeName, key] = [stringAt(reference, 'name'), stringAt(reference, 'key')];
  const store = findStore(stores, container, kind, storeName);
  if (!store) return unknownVariable(name, `comes from ${kind} ${storeName}, which is not in the input`);
  const text = entryOf(store, key, 'environment');
  if (text !== undefined) return stored(text, kind);
  if (at(reference, 'optional') === true) return undefined;
  return unknownVariable(name, `comes from the key ${key}, which ${kind} ${storeName} lacks`);
}

/** A field of the pod, or an empty string if the manifest does not determine it. */
function podField(fieldPath: string, { workload, pod }: Container): string {
  const [, section, key] = /^metadata\.(labels|annotations)\['(.*)'\]$/.exec(fieldPath) ?? [];
  if (section && key) return stringAt(mapAt(pod, 'metadata', section), key);
  if (fieldPath === 'metadata.namespace') return stringAt(workload.object, 'metadata', 'namespace');
  if (fieldPath === 'metadata.name') return pod === workload.object ? stringAt(pod, 'metadata', 'name') : '';
  if (fieldPath === 'spec.nodeName') return stringAt(pod, 'spec', 'nodeName');
  if (fieldPath !== 'spec.serviceAccountName') return '';
  return stringAt(pod, 'spec', 'serviceAccountName') || stringAt(pod, 'spec', 'serviceAccount') || 'default';
}
