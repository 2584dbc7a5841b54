import { FieldwiseError } from '../../../model/errors/errors.ts';
import { type Json, at, isList, stringAt } from '../../../model/object/value.ts';

export interface Field {
  readonly keys: readonly string[];
  /** The keys, joined with dots. */
  readonly name: string;
  readonly type: string;
  readonly default: Json;
}

/** A program's list of its own configuration fields. */
export interface Descriptor {
  readonly topLevelKeys: readonly string[];
  readonly fields: ReadonlyMap<string, Field>;
  /** The names of the maps that hold fields. */
  readonly blocks: ReadonlySet<string>;
  /** By flag name, without the dash. */
  readonly flags: ReadonlyMap<string, Field>;
}

/** Reads the tree of blocks and fields in a `config-descriptor.json`. */
export function toDescriptor(root: Json | undefined, file: string): Descriptor {
  const fields = new Map<string, Field>();
  const flags = new Map<string, Field>();
  const blocks = new Set<string>();
  const invalid = (problem: string): FieldwiseError =>
    new FieldwiseError('INVALID_DESCRIPTOR', `${file} is not a configuration descriptor: ${problem}`, {
      hint: "Use cmd/mimir/config-descriptor.json from Mimir's source, at the tag of your image.",
    });

  const visit = (block: Json | undefined, parents: readonly string[]): void => {
    const where = parents.join('.') || 'the top level';
    const entries = at(block, 'blockEntries') ?? [];
    if (!isList(entries)) throw invalid(`the blockEntries of ${where} are not a list`);
    for (const entry of entries) {
      if (!stringAt(entry, 'name')) throw invalid(`an entry of ${where} has no name`);
      const keys = [...parents, stringAt(entry, 'name')];
      const name = keys.join('.');
      if (stringAt(entry, 'kind') === 'block') {
        blocks.add(name);
        visit(entry, keys);
        continue;
      }
      const field = { keys, name, type: stringAt(entry, 'fieldType'), default: at(entry, 'fieldDefaultValue') ?? null };
      fields.set(name, field);
      if (stringAt(entry, 'fieldFlag')) flags.set(stringAt(entry, 'fieldFlag'), field);
    }
  };
  visit(root, []);
  if (!fields.size) throw invalid('it lists no fields');
  const topLevelKeys = [...blocks, ...fields.keys()].filter((name) => !name.includes('.'));
  return { topLevelKeys, fields, blocks, flags };
}
