// Makes the bundle of a version that has no server here, from the Go declarations of its API types.
import { existsSync, readFileSync, readdirSync } from 'node:fs';
import { join } from 'node:path';
import type { Json } from '../../src/model/object/value.ts';
import { type Bundle, type BundledResource, resourceKey } from '../../src/model/schema/bundle.ts';
import type { Definition, Definitions } from '../../src/model/schema/openapi.ts';
import { type GoField, type GoPackage, type GoType, type GoRef, marked, readGoPackage } from './go-source.ts';

/** Of the kinds that no real server has served here, those whose defaults and checks the model has. */
const MODELLED_KINDS = ['MutatingAdmissionPolicy', 'MutatingAdmissionPolicyBinding'];

const SCALARS: Readonly<Record<string, readonly [Definition, zero?: Json] | undefined>> = {
  string: [{ type: 'string' }, ''],
  bool: [{ type: 'boolean' }, false],
  int32: [{ type: 'integer', format: 'int32' }, 0],
  int64: [{ type: 'integer', format: 'int64' }, 0],
  float64: [{ type: 'number', format: 'double' }, 0],
  '[]byte': [{ type: 'string', format: 'byte' }],
};

/** Structs that write their own JSON. Their declarations say nothing of it, so the real server's definitions are kept. */
const OWN_JSON = /\.(?:Quantity|IntOrString|Time|MicroTime|RawExtension|FieldsV1|JSON|JSONSchemaPropsOr\w+)$/;

interface Declared extends GoType {
  readonly from: string;
  readonly name: string;
}

/**
 * `root` holds the modules api, apimachinery, apiextensions-apiserver and kube-aggregator, as staging/src/k8s.io does in
 * kubernetes/kubernetes. `real` is the newest bundle from a real server, and gives what the declarations do not state.
 */
export function bundleFromSource(root: string, kubeVersion: string, real: Bundle): Bundle {
  const packages = new Map<string, GoPackage>();
  const packageAt = (from: string): GoPackage => {
    if (!packages.has(from)) packages.set(from, readGoPackage(join(root, from.replace('k8s.io/', '')), from));
    return packages.get(from) as GoPackage;
  };
  const reader = createReader(packageAt, real.definitions);
  const resources = stablePackages(root).flatMap(({ from, apiVersion }) =>
    [...packageAt(from).types].flatMap(([kind, type]) => {
      const known = real.resources.find((one) => resourceKey(one) === resourceKey({ apiVersion, kind }));
      const declared = declaredResource(apiVersion, { ...type, from, name: kind });
      const resource = known ? withStatusOf(declared, known) : declared && asNewKind(declared);
      if (resource) reader.define({ ...type, from, name: kind });
      return resource ?? [];
    }),
  );
  return { kubeVersion, resources, definitions: reader.definitions() };
}

/** A server serves every stable API by default, and since 1.24 no new beta API. */
function stablePackages(root: string): { readonly from: string; readonly apiVersion: string }[] {
  const folders = [
    ...readdirSync(join(root, 'api')).flatMap((group) => [`api/${group}/v1`, `api/${group}/v2`]),
    'apiextensions-apiserver/pkg/apis/apiextensions/v1',
    'kube-aggregator/pkg/apis/apiregistration/v1',
  ];
  return folders.flatMap((folder) => {
    const file = join(root, folder, 'register.go');
    const group = existsSync(file) ? /GroupName = "(.*)"/.exec(readFileSync(file, 'utf8'))?.[1] : undefined;
    return group === undefined ? [] : [{ from: `k8s.io/${folder}`, apiVersion: join(group, folder.slice(-2)) }];
  });
}

/** The resource that a type's `+genclient` markers describe, if they describe one. */
function declaredResource(apiVersion: string, type: Declared): BundledResource | undefined {
  const has = (marker: string): boolean => marked(type.markers, marker).length > 0;
  if (!has('genclient') || has('genclient:noVerbs')) return undefined;
  const stored = !has('genclient:onlyVerbs');
  const hasStatus = stored && type.fields?.some(({ tags }) => tags['json']?.split(',')[0] === 'status');
  return {
    apiVersion,
    kind: type.name,
    plural: `${type.name.replace(/s$/, 'se').replace(/y$/, 'ie')}s`.toLowerCase(),
    namespaced: !has('genclient:nonNamespaced'),
    stored,
    subresources: hasStatus && !has('genclient:noStatus') ? ['status'] : [],
    type: definitionName(type),
  };
}

const asNewKind = (resource: BundledResource): BundledResource =>
  MODELLED_KINDS.includes(resource.kind) ? resource : { ...resource, schemaOnly: true };

/** Markers leave out most subresources, so a kind that the real server has keeps its own, and may gain a status. */
function withStatusOf(declared: BundledResource | undefined, known: BundledResource): BundledResource {
  return { ...known, subresources: [...new Set([...known.subresources, ...(declared?.subresources ?? [])])] };
}

/** `core.v1.Pod` for the type Pod of k8s.io/api/core/v1. */
const definitionName = ({ from, name }: Declared): string => [...from.split('/').slice(-2), name].join('.');

interface Reader {
  /** Defines a struct and those that it refers to, and returns its name. */
  readonly define: (struct: Declared) => string;
  readonly definitions: () => Definitions;
}

function createReader(packageAt: (from: string) => GoPackage, real: Definitions): Reader {
  const defined = new Map<string, Definition>();

  function declarationOf(ref: GoRef): Declared {
    const { from, name } = locate(ref);
    const type = packageAt(from).types.get(name);
    if (!type) throw new Error(`${ref.from} uses the type ${ref.text}, which ${from} does not declare`);
    return { ...type, from, name };
  }

  function stringOf(ref: GoRef): string {
    if (ref.text.startsWith('"')) return JSON.parse(ref.text) as string;
    const { from, name } = locate(ref);
    const constant = packageAt(from).constants.get(name);
    if (!constant) throw new Error(`${ref.from} uses the constant ${ref.text}, which ${from} does not declare`);
    return stringOf(constant.value);
  }

  function define(struct: Declared): string {
    const name = definitionName(struct);
    if (defined.has(name)) return name;
    defined.set(name, real[name] ?? {});
    if (OWN_JSON.test(name)) return name;
    const fields = jsonFields(struct);
    const required = fields.filter(isRequired).map(jsonName);
    const properties = fields.map((field) => [jsonName(field), propertyOf(field)] as const);
    const [relation] = marked(struct.markers, 'structType');
    defined.set(name, {
      type: 'object',
      ...(required.length > 0 && { required }),
      ...(fields.length > 0 && { properties: Object.fromEntries(properties.sort(byName)) }),
      ...(relation && { 'x-kubernetes-map-type': relation }),
    });
    return name;
  }

  /** A struct's fields, with those of its inline structs in their place. */
  function jsonFields({ fields = [] }: GoType): GoField[] {
    return fields.flatMap((field) => {
      if (field.tags['json'] === undefined || field.tags['json'] === '-') return [];
      return jsonName(field) ? [field] : jsonFields(declarationOf(field.type));
    });
  }

  /** OpenAPI states a zero default for each value that Go writes even when it is not set. */
  function schemaOf(type: GoRef, omitsEmpty = false): Definition {
    const below = (prefix: RegExp): Definition => schemaOf({ ...type, text: type.text.replace(prefix, '') });
    const [scalar, zero] = SCALARS[type.text] ?? [];
    if (scalar) return omitsEmpty || zero === undefined ? scalar : { ...scalar, default: zero };
    if (type.text.startsWith('*')) {
      const { default: _zero, ...pointed } = below(/^\*/);
      return pointed;
    }
    if (type.text.startsWith('[]')) return { type: 'array', items: below(/^\[\]/) };
    if (type.text.startsWith('map[')) return { type: 'object', additionalProperties: below(/^map\[.*?\]/) };
    const declared = declarationOf(type);
    if (declared.underlying && declared.underlying.text !== 'struct{}')
      return { ...schemaOf(declared.underlying, omitsEmpty), ...enumOf(declared) };
    const $ref = define(declared);
    return OWN_JSON.test($ref) ? { $ref } : { default: {}, $ref };
  }

  function enumOf({ markers, from, name }: Declared): Definition {
    if (!marked(markers, 'enum').length) return {};
    const values = [...packageAt(from).constants.values()].flatMap(({ type, value }) =>
      type === name ? [stringOf(value)] : [],
    );
    if (!values.length) throw new Error(`no values of the enum ${name} were found in ${from}`);
    return { enum: [...new Set(values)].sort() };
  }

  function propertyOf(field: GoField): Definition {
    const { type, markers } = field;
    const first = (...names: string[]): string | undefined => names.flatMap((name) => marked(markers, name))[0];
    const [stated, keys] = [first('default'), marked(markers, 'listMapKey')];
    const constant = /^ref\((\w+)\)$/.exec(stated ?? '')?.[1];
    const extensions = Object.entries({
      default: constant ? stringOf({ ...type, text: constant }) : stated && (JSON.parse(stated) as Json),
      'x-kubernetes-list-map-keys': keys.length ? keys : undefined,
      'x-kubernetes-list-type': first('listType'),
      'x-kubernetes-map-type': first('mapType', 'structType'),
      'x-kubernetes-patch-merge-key': first('patchMergeKey'),
      'x-kubernetes-patch-strategy': first('patchStrategy'),
    });
    const [omitsEmpty, omitsZero] = [hasOption(field, 'omitempty'), hasOption(field, 'omitzero')];
    return {
      ...schemaOf(type, omitsEmpty),
      ...Object.fromEntries(extensions.filter(([, value]) => value !== undefined)),
      go: `${type.text.startsWith('*') ? '*' : ''}${omitsEmpty ? 'e' : ''}${omitsZero ? 'z' : ''}`,
    };
  }

  return { define, definitions: () => Object.fromEntries([...defined].sort(byName)) };
}

/** The package and the plain name that a name such as `metav1.Time` stands for. */
function locate({ text, imports, from }: GoRef): { readonly from: string; readonly name: string } {
  const [name = '', alias] = text.split('.').reverse();
  return { from: alias ? (imports.get(alias) ?? '') : from, name };
}

const byName = ([left]: readonly [string, unknown], [right]: readonly [string, unknown]): number =>
  left < right ? -1 : 1;
const jsonName = ({ tags }: GoField): string => tags['json']?.split(',')[0] ?? '';
const hasOption = ({ tags }: GoField, option: string): boolean => tags['json']?.split(',').includes(option, 1) ?? false;

function isRequired(field: GoField): boolean {
  const has = (marker: string): boolean => marked(field.markers, marker).length > 0;
  return has('required') || !(has('optional') || hasOption(field, 'omitempty'));
}
