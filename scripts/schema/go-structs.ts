// Reads struct declarations out of a Go program. OpenAPI does not say which fields are pointers or `omitempty`,
// but the type information that Go keeps for reflection does, exactly as the server that we model sees it.
import { type Elf, readElf } from './elf.ts';

/** For each JSON field of a struct: `*` if it is a pointer, `e` if it is omitempty, `z` if it is omitzero. */
export type Traits = Readonly<Record<string, string>>;

// Offsets into the runtime's type records on 64-bit machines (package internal/abi).
const TYPE = { flags: 20, kind: 23, name: 40, element: 48, fields: 56, fieldCount: 64, packagePath: 80 };
const FIELD = { name: 0, type: 8, size: 24 };
const KIND = { map: 21, pointer: 22, slice: 23, struct: 25 };
const IS_NAMED = 4;
const HAS_TAG = 2;

/** Every named struct of a 64-bit Linux program, under its name in OpenAPI, such as `io.k8s.api.core.v1.Pod`. */
export function readGoStructs(program: string): ReadonlyMap<string, Traits> {
  const elf = readElf(program);
  const base = (elf.section('.data.rel.ro.typelink') ? elf.section('.data.rel.ro') : elf.section('.rodata'))?.address;
  const links = elf.section('.data.rel.ro.typelink') ?? elf.section('.typelink');
  if (base === undefined || !links) throw new Error(`${program} has no Go type information`);

  const types = new Set(Array.from({ length: links.size / 4 }, (_, i) => base + elf.int32(links.address + 4 * i)));
  const structs = new Map<string, Traits>();
  // A Set's iterator also visits what is added on the way.
  for (const type of types) {
    const kind = kindOf(elf, type);
    if (kind === KIND.pointer || kind === KIND.slice) types.add(elf.pointer(type + TYPE.element));
    if (kind === KIND.map) types.add(elf.pointer(type + TYPE.element + 8));
    if (kind !== KIND.struct) continue;
    for (const field of fieldsOf(elf, type)) types.add(field.type);
    if (!(elf.byte(type + TYPE.flags) & IS_NAMED)) continue;
    const [host = '', ...folders] = nameAt(elf, base + elf.int32(type + TYPE.packagePath)).name.split('/');
    const name = nameAt(elf, base + elf.int32(type + TYPE.name)).name.replace(/^.*\./, '');
    structs.set([...host.split('.').reverse(), ...folders, name].join('.'), traitsOf(elf, type));
  }
  return structs;
}

const kindOf = (elf: Elf, type: number): number => elf.byte(type + TYPE.kind) & 31;

function fieldsOf(elf: Elf, struct: number): { readonly tag: string; readonly type: number }[] {
  return Array.from({ length: elf.int32(struct + TYPE.fieldCount) }, (_, index) => {
    const field = elf.pointer(struct + TYPE.fields) + index * FIELD.size;
    return { tag: nameAt(elf, elf.pointer(field + FIELD.name)).tag, type: elf.pointer(field + FIELD.type) };
  });
}

function traitsOf(elf: Elf, struct: number): Traits {
  const entries = fieldsOf(elf, struct).flatMap(({ tag, type }): [string, string][] => {
    const [name, ...options] = /\bjson:"(.*?)"/.exec(tag)?.[1]?.split(',') ?? [];
    if (name === undefined) return [];
    if (name === '') return kindOf(elf, type) === KIND.struct ? Object.entries(traitsOf(elf, type)) : [];
    const pointer = kindOf(elf, type) === KIND.pointer ? '*' : '';
    return [[name, `${pointer}${options.includes('omitempty') ? 'e' : ''}${options.includes('omitzero') ? 'z' : ''}`]];
  });
  return Object.fromEntries(entries);
}

/** A name record: a byte of flags, then the name and perhaps a tag, each after its length as a varint. */
function nameAt(elf: Elf, address: number): { readonly name: string; readonly tag: string } {
  let cursor = address + 1;
  const next = (): string => {
    let length = 0;
    for (let shift = 0, more = true; more; shift += 7) {
      const byte = elf.byte(cursor++);
      length |= (byte & 127) << shift;
      more = byte > 127;
    }
    cursor += length;
    return elf.text(cursor - length, length);
  };
  return { name: next(), tag: elf.byte(address) & HAS_TAG ? next() : '' };
}
