import { type Notice, FieldwiseError } from '../../model/errors/errors.ts';
import { type Manifest, identityOf, label } from '../../model/object/identity.ts';
import { type Json, type JsonMap, equal, isEmpty, isList, isMap, mapValues, own } from '../../model/object/value.ts';
import { firstOf } from '../../model/text/words.ts';
import { type ConfigMethod, effectiveConfig } from './effective.ts';
import { MIMIR } from './mimir.ts';

interface ConfigDefaultsOptions {
  /** Keep default values, and mark them. */
  readonly mark?: boolean;
  /** The image to take the defaults from, when the method runs one. */
  readonly image?: string;
}

interface ReducedConfig {
  readonly input: Manifest;
  readonly config: JsonMap;
  readonly caveats: readonly Notice[];
}

export interface ConfigDefaultsResult {
  readonly configs: readonly ReducedConfig[];
  /** About the run as a whole. */
  readonly caveats: readonly Notice[];
}

const NAMED_FIELDS = 5;

/** Removes or marks, in effective configurations, the values that the program has with no file and no flags. */
export async function reduceConfigs(
  inputs: readonly Manifest[],
  method: ConfigMethod,
  { mark = false, image }: ConfigDefaultsOptions = {},
): Promise<ConfigDefaultsResult> {
  for (const { object, source } of inputs) {
    const identity = identityOf(object);
    if (identity.apiVersion && identity.kind)
      throw new FieldwiseError('NOT_A_CONFIG', `${label(identity)} is a manifest, not a ${MIMIR.name} configuration`, {
        source,
        hint: 'Generate the configurations first, and pass the folder that they were written to.',
      });
  }
  if (!inputs.length) return { configs: [], caveats: [] };

  const { config: defaults } = await effectiveConfig({ image: image ?? MIMIR.defaultImage, args: [] }, method, MIMIR);
  const configs = inputs.map((input) => ({
    input,
    config: (mark ? markDefaults : removeDefaults)(input.object, defaults),
    caveats: unknownDefaults(fieldsWithoutDefault(input.object, defaults)),
  }));
  const message = `a configuration does not name its image, so the defaults are those of ${MIMIR.defaultImage}; --image names another`;
  return { configs, caveats: method.kind === 'image' && !image ? [{ code: 'ASSUMED_IMAGE', message }] : [] };
}

function unknownDefaults(fields: readonly string[]): Notice[] {
  if (!fields.length) return [];
  const message = `kept as it is, since no default is known: ${firstOf(fields, NAMED_FIELDS)}`;
  return [{ code: 'UNKNOWN_DEFAULT', message }];
}

/** A configuration without the values that equal their default. A list is compared and removed as a whole. */
export function removeDefaults(config: JsonMap, defaults: JsonMap): JsonMap {
  return mapValues(config, (value, key) => {
    const usual = own(defaults, key);
    if (!isMap(value) || !isMap(usual)) return equal(value, usual) ? undefined : value;
    const rest = removeDefaults(value, usual);
    return isEmpty(rest) ? undefined : rest;
  });
}

/** Rewrites each scalar that equals its default as `8080 (default)`, and removes nulls and empty maps. */
export function markDefaults(config: JsonMap, defaults: JsonMap): JsonMap {
  return mapValues(config, (value, key) => {
    const marked = mark(value, own(defaults, key));
    return marked === null || (isMap(marked) && isEmpty(marked)) ? undefined : marked;
  });
}

function mark(value: Json, usual: Json | undefined): Json {
  if (isMap(value)) return markDefaults(value, isMap(usual) ? usual : {});
  if (isList(value)) return value.map((item, index) => mark(item, isList(usual) ? usual[index] : undefined));
  if (value !== usual) return value;
  return `${typeof value === 'string' ? JSON.stringify(value) : String(value ?? '<nil>')} (default)`;
}

/** The outermost fields with no known default. The keys of a map that is empty by default are not reported. */
function fieldsWithoutDefault(config: JsonMap, defaults: JsonMap): string[] {
  return Object.entries(config).flatMap(([key, value]) => {
    const usual = own(defaults, key);
    if (usual === undefined) return [key];
    if (!isMap(value) || !isMap(usual) || isEmpty(usual)) return [];
    return fieldsWithoutDefault(value, usual).map((field) => `${key}.${field}`);
  });
}
