import * as v from 'valibot';
import { isSet } from '../../../appliers/flux/switches.ts';
import { text, flag, textMap, readShape, invalidSetting } from '../../../appliers/gitops/shape.ts';
import type { Code } from '../../../model/errors/codes.ts';
import { FieldwiseError } from '../../../model/errors/errors.ts';
import { type Manifest, identityOf, label } from '../../../model/object/identity.ts';
import { toManifest } from '../../../model/object/sensitive.ts';
import { type Json, at, isList, isMap } from '../../../model/object/value.ts';
import { parseYaml } from '../../../model/yaml/read.ts';
import { formatYaml } from '../../../model/yaml/write.ts';
import type { ClusterObjects, Output } from '../app.ts';
import type { RenderContext } from '../host.ts';
import { dataOf, isEncrypted, standInFor } from './data.ts';
import { substitute } from './substitute.ts';

const POST_BUILD = v.object({
  substitute: textMap,
  substituteFrom: v.nullish(v.array(v.object({ kind: v.string(), name: v.string(), optional: flag })), []),
  substituteStrategy: text,
});

/** A build after the substitution of its Kustomization. `--var` counts as one more entry of `substituteFrom`. */
export function postBuild(
  built: readonly Manifest[],
  definition: Manifest,
  context: RenderContext,
  find: ClusterObjects['find'],
): Output {
  const stated = at(definition.object, 'spec', 'postBuild');
  if (!stated) return { manifests: built };
  const spec = readShape(POST_BUILD, stated, definition, ['spec', 'postBuild']);
  const { namespace } = identityOf(definition.object);
  const sources = spec.substituteFrom.map((one) => ({ ...one, namespace, found: find(one.kind, namespace, one.name) }));
  const missingSources = sources
    .filter(({ found, optional }) => !found && !optional)
    .map(({ kind, name }) => ({ apiVersion: 'v1', kind, namespace, name }));
  const missing = missingSources.map(label).join(', ');
  const given = new Map([...(context.settings.variables ?? []), ...Object.entries(spec.substitute)]);
  const variables = new Map([...sources.flatMap(({ found }) => (found ? [...dataOf(found)] : [])), ...given]);
  if (!variables.size && !missing && spec.substituteStrategy !== 'Always') return { manifests: built };
  const invalid = [...variables.keys()].find((name) => !/^[_a-z]\w*$/i.test(name));
  if (invalid !== undefined)
    throw invalidSetting(
      'spec.postBuild',
      `has a variable with the invalid name ${invalid}`,
      definition,
      'Use letters, digits and _.',
    );

  const [unset, assumed, encrypted] = [new Set<string>(), new Set<string>(), new Set<string>()];
  const valueOf = (name: string, hasDefault: boolean): string => {
    const value = variables.get(name);
    if (value === undefined && !hasDefault) {
      unset.add(name);
      return missing && asWritten(name);
    }
    if (missing && !given.has(name)) assumed.add(name);
    if (!value || !isEncrypted(value)) return (value ?? '').replaceAll('\n', '');
    encrypted.add(name);
    return standInFor(name);
  };
  const secret = new Set(sources.flatMap(({ found }) => (found?.sensitive ? [...dataOf(found).keys()] : [])));
  const manifests = built.map((manifest) => {
    if (isSet('substitute', 'disabled', manifest.object)) return manifest;
    let holdsSecret = false;
    const result = substituteIn(manifest, (name, hasDefault) => {
      const value = valueOf(name, hasDefault);
      holdsSecret ||= secret.has(name) && !given.has(name) && !encrypted.has(name);
      return value;
    });
    return holdsSecret ? { ...result, sensitive: true } : result;
  });

  const names = (set: ReadonlySet<string>): string => [...set].sort().join(', ');
  const note = (code: Code, set: ReadonlySet<string>, message: string): void => {
    if (set.size) context.caveat({ code, message });
  };
  if (missing)
    note(
      'VARIABLES_UNKNOWN',
      unset,
      `no app renders ${missing}, so these variables are left as written: ${names(unset)}; give them with --var`,
    );
  else
    note(
      'VARIABLE_UNSET',
      unset,
      `nothing sets ${names(unset)}: that is an empty text, and an error from kustomize-controller 1.9`,
    );
  note('VARIABLES_ASSUMED', assumed, `no app renders ${missing}, which may give other values to ${names(assumed)}`);
  note(
    'VARIABLES_ENCRYPTED',
    encrypted,
    `stand-ins take the place of the encrypted ${names(encrypted)}; give values with --var`,
  );
  const ciphertexts = new Map([...encrypted].map((name) => [standInFor(name), variables.get(name) ?? '']));
  return {
    manifests,
    ciphertexts,
    missingSources,
    standIns: [...ciphertexts.keys(), ...(missing ? [...unset].map(asWritten) : [])],
  };
}

function asWritten(name: string): string {
  return `\${${name}}`;
}

/** `$NAME` stays as it is, so only `${` and `$$` count. */
function mayChange(value: Json | undefined): boolean {
  if (typeof value === 'string') return /\$[${]/.test(value);
  if (isList(value)) return value.some(mayChange);
  return isMap(value) && Object.keys(value).some((key) => mayChange(key) || mayChange(value[key]));
}

/** Flux substitutes in the object's YAML, so a value can change its type, or add structure. */
function substituteIn(manifest: Manifest, variables: Parameters<typeof substitute>[1]): Manifest {
  const { object, source } = manifest;
  if (!mayChange(object)) return manifest;
  const failure = (reason: string, hint?: string): FieldwiseError =>
    new FieldwiseError('SUBSTITUTION_FAILED', `cannot substitute in ${label(identityOf(object))}: ${reason}`, {
      source,
      hint,
    });
  try {
    const result = parseYaml(substitute(formatYaml(object), variables), source.file);
    if (isMap(result)) return toManifest(result, source);
  } catch (error) {
    if (!(error instanceof FieldwiseError)) throw error;
    if (!error.source) throw failure(error.message, error.hint);
  }
  throw failure(
    'the result is not valid YAML',
    'A value goes in as it is. Look for one with a colon, a quote or a bracket.',
  );
}
