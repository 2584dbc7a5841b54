import { type Notice, FieldwiseError } from '../../../model/errors/errors.ts';
import { type Json, type JsonMap, isList, isMap, mapValues, withAt } from '../../../model/object/value.ts';
import { hasPlaceholder } from '../launch/environment.ts';
import type { Effective, Launch } from '../launch/launch.ts';
import type { Facts, Profile } from '../profile.ts';
import type { Descriptor, Field } from './descriptor.ts';
import { type FieldType, typeOf } from './field-types.ts';
import { type Setting, fileSettings, flagSettings, readConfigText } from './settings.ts';

/** The configuration that the program would print, worked out from its descriptor: defaults, the file, then flags. */
export function computeConfig(launch: Launch, descriptor: Descriptor, profile: Profile): Effective {
  const facts = profile.facts(descriptor.topLevelKeys);
  const written = readConfigText(launch.file?.text ?? '{}');
  if (!written && facts.refusesEmptyFile)
    throw new FieldwiseError('INVALID_CONFIG', `the configuration file is empty, which this ${profile.name} refuses`, {
      hint: 'Write {} in it.',
    });
  const file = fileSettings(written ?? { text: null, value: null }, descriptor, profile);
  const args = launch.args.map(({ text }) => text);
  const flags = flagSettings(args, descriptor, profile);

  const values = new Map<Field, Json | undefined>();
  for (const field of descriptor.fields.values()) values.set(field, defaultOf(field, facts));
  const settings = [file, flags].flatMap((source) => withInherited(source.settings, descriptor, facts));
  for (const setting of settings) values.set(setting.field, apply(setting, values.get(setting.field), facts));

  const blockOf = ({ keys }: Field): string => keys.slice(0, -1).join('.');
  const setBlocks = new Set(settings.map(({ field }) => blockOf(field)));
  let config: JsonMap = {};
  for (const [field, value] of values) {
    if (value === undefined || (facts.optionalBlocks.test(blockOf(field)) && !setBlocks.has(blockOf(field)))) continue;
    const shown = field.type === 'url' ? maskPassword(value, profile) : value;
    config = withAt(config, field.keys, facts.secrets.test(field.name) ? mask(shown, profile) : shown);
  }
  for (const { keys, value } of file.unlisted)
    config = withAt(config, keys, maskBelow(value, keys.join('.'), facts, profile));
  return { config, caveats: [...file.caveats, ...flags.caveats, ...opaqueCaveats(settings, facts)] };
}

function defaultOf(field: Field, facts: Facts): Json | undefined {
  const known = facts.defaults.find(([pattern]) => pattern.test(field.name));
  return known ? known[1] : typeOf(field, facts).fromDescriptor(field.default);
}

/** Copies each setting to the blocks that inherit it, unless the same source sets the field there too. */
function withInherited(settings: readonly Setting[], descriptor: Descriptor, facts: Facts): Setting[] {
  const direct = new Set(settings.filter((each) => 'flag' in each || each.written.text !== null).map((s) => s.field));
  const copies = facts.inherited.flatMap(({ from, to }) =>
    settings.flatMap((setting) => {
      const { name } = setting.field;
      const inheriting = name.startsWith(`${from}.`) && descriptor.fields.get(to + name.slice(from.length));
      return inheriting && !direct.has(inheriting) ? [{ ...setting, field: inheriting }] : [];
    }),
  );
  return [...settings, ...copies];
}

function apply(setting: Setting, current: Json | undefined, facts: Facts): Json | undefined {
  const type = typeOf(setting.field, facts);
  if ('written' in setting && setting.written.text === null)
    return facts.nullIsZero || (!setting.inNullBlock && isCollection(type)) ? type.zero : current;

  const value = 'flag' in setting ? type.fromFlag(setting.text, current) : type.fromFile(setting.written, current);
  if (value !== undefined) return value;
  const text = 'flag' in setting ? setting.text : setting.written.text;
  // A placeholder is kept as text. A caveat already says that the value is unknown.
  if (typeof text === 'string' && hasPlaceholder(text)) return text;
  if ('flag' in setting) throw new FieldwiseError('INVALID_FLAG', `-${setting.flag} must be ${type.expected}`);
  const message = `${setting.field.name} in the configuration file must be ${type.expected}`;
  throw new FieldwiseError('INVALID_CONFIG', message);
}

function isCollection({ zero }: FieldType): boolean {
  return isList(zero) || isMap(zero);
}

function mask(value: Json, profile: Profile): Json {
  return value === '' || value === null || typeof value === 'boolean' ? value : profile.mask;
}

/** Masks the secrets under a key that the descriptor lacks. */
function maskBelow(value: Json, name: string, facts: Facts, profile: Profile): Json {
  if (isList(value)) return value.map((item) => maskBelow(item, name, facts, profile));
  if (isMap(value)) return mapValues(value, (inner, key) => maskBelow(inner, `${name}.${key}`, facts, profile));
  return facts.secrets.test(name) ? mask(value, profile) : value;
}

function maskPassword(url: Json, profile: Profile): Json {
  // The mask's characters are percent-encoded in a URL.
  const escaped = profile.mask.replaceAll('*', '%2A');
  return typeof url === 'string' ? url.replace(/^([^/]*\/\/[^/:]*:)[^/]*@/, `$1${escaped}@`) : url;
}

function opaqueCaveats(settings: readonly Setting[], facts: Facts): Notice[] {
  return settings
    .filter(({ field }) => typeOf(field, facts).opaque)
    .map(({ field }) => ({
      code: 'UNKNOWN_TYPE',
      message: `${field.name} has the unfamiliar type "${field.type}", so it is copied as written`,
      field: field.name,
    }));
}
