import { readFileSync } from 'node:fs';

export interface Section {
  readonly address: number;
  readonly offset: number;
  readonly size: number;
}

/** A little-endian 64-bit ELF program, read by the addresses that it has when loaded. */
export interface Elf {
  readonly section: (name: string) => Section | undefined;
  readonly byte: (address: number) => number;
  readonly int32: (address: number) => number;
  readonly pointer: (address: number) => number;
  readonly text: (address: number, length: number) => string;
}

export function readElf(path: string): Elf {
  const file = readFileSync(path);
  if (file.toString('latin1', 0, 6) !== '\x7fELF\x02\x01') throw new Error(`${path} is not a 64-bit Linux program`);
  const word = (offset: number): number => Number(file.readBigUInt64LE(offset));

  const headers = Array.from({ length: file.readUInt16LE(60) }, (_, index) => word(40) + index * 64);
  const names = word((headers[file.readUInt16LE(62)] ?? 0) + 24);
  const sections = new Map(
    headers.map((header) => {
      const start = names + file.readUInt32LE(header);
      const section = { address: word(header + 16), offset: word(header + 24), size: word(header + 32) };
      return [file.toString('latin1', start, file.indexOf(0, start)), section];
    }),
  );

  const loaded = [...sections.values()].filter((section) => section.address > 0);
  const offsetOf = (address: number): number => {
    const section = loaded.find((one) => address >= one.address && address < one.address + one.size);
    if (!section) throw new Error(`${path} has nothing at address ${address}`);
    return section.offset + address - section.address;
  };

  // A position-independent program keeps its pointers in a table for the loader.
  const relocations = new Map<number, number>();
  const table = sections.get('.rela') ?? sections.get('.rela.dyn') ?? { offset: 0, size: 0 };
  for (let row = table.offset; row < table.offset + table.size; row += 24) relocations.set(word(row), word(row + 16));

  return {
    section: (name) => sections.get(name),
    byte: (address) => file.readUInt8(offsetOf(address)),
    int32: (address) => file.readInt32LE(offsetOf(address)),
    pointer: (address) => relocations.get(address) ?? word(offsetOf(address)),
    text: (address, length) => (length ? file.toString('utf8', offsetOf(address), offsetOf(address) + length) : ''),
  };
}
