import fc from 'fast-check';
import { expect, test } from 'vitest';
import { batchesOf } from '../../../src/io/files/batches.ts';
import { decode } from '../../../src/io/files/encoding.ts';
import { parseDocuments } from '../../../src/model/yaml/read.ts';
import { runs } from '../../project/hostile/support.ts';

const MIB = 2 ** 20;
const ENCODINGS = {
  plain: (text: string) => Buffer.from(text),
  marked: (text: string) => Buffer.from(`\ufeff${text}`),
  little: (text: string) => Buffer.from(`\ufeff${text}`, 'utf16le'),
  big: (text: string) => Buffer.from(`\ufeff${text}`, 'utf16le').swap16(),
};

async function* chunksOf(bytes: Buffer, size: number) {
  for (let at = 0; at < bytes.length; at += size) yield bytes.subarray(at, at + size);
}

const documentsIn = (text: string, line = 1) =>
  parseDocuments(text, 'in', undefined, line).map(({ value, source }) => ({ value, line: source.line }));

test('a stream has the same documents and lines in batches as it has whole', async () => {
  const word = fc.constantFrom('é', '😀', '}{', '"', '\\', '\n---\n', '[');
  const values = fc.array(fc.record({ a: fc.array(word, { maxLength: 3 }) }), { maxLength: 12 });
  const joint = fc.constantFrom('', ' ', '\n', '\r\n', '\n---\n', '\r\n--- # next\r\n');
  const [encoding, size] = [fc.constantFrom(...Object.values(ENCODINGS)), fc.integer({ min: 1, max: 40 })];
  const property = fc.asyncProperty(values, joint, fc.nat(1), encoding, size, size, async (...given) => {
    const [documents, between, indent, encode, chunk, wanted] = given;
    const bytes = encode(documents.map((one) => JSON.stringify(one, null, indent)).join(between));
    const found: any[] = [];
    for await (const batch of batchesOf(chunksOf(bytes, chunk), 'in', wanted))
      found.push(...documentsIn(decode(batch.bytes), batch.start.line));
    expect(found.map(({ value }) => value)).toEqual(documents);
    expect(found).toEqual(documentsIn(decode(bytes)));
  });
  await fc.assert(property, runs(500));
});

test.each(['{"a":1}', 'a: 1\n---\n'])('a long stream of %j comes in short batches', async (document) => {
  const sizes: number[] = [];
  for await (const { bytes } of batchesOf(chunksOf(Buffer.from(document.repeat(10_000)), 100), 'in', 1000))
    sizes.push(bytes.length);
  expect(Math.max(...sizes)).toBeLessThan(1100);
});

test.each<[string, string, string, keyof typeof ENCODINGS, number?]>([
  ['YAML', 'a: 1\n---\na:\n', '- a word\n', 'marked'],
  ['YAML', 'a: 1\n---\na:\n', '- a word\n', 'little', 1000],
  ['JSON', '{"a":\n1}\n[', '["a word"],', 'plain', 1000],
  ['a JSON string', '{"a":\n1}\n["', 'a word', 'plain'],
])('a document of %s that never ends is refused soon after the limit', async (_, start, item, encoding, wanted) => {
  const encode = ENCODINGS[encoding];
  const filling = item.repeat(20_000);
  let read = 0;
  async function* endless() {
    yield encode(start);
    for (const chunk = encode(filling).subarray(encode('').length); ; read += filling.length) yield chunk;
  }
  const drain = async () => {
    for await (const { bytes } of batchesOf(endless(), 'in', wanted)) expect(bytes.length).toBeLessThan(20);
  };
  await expect(drain()).rejects.toThrow('in:3: the document is larger than 64 MiB');
  expect(read).toBeLessThan(66 * MIB);
});

test('a document that is just at the limit when it is first searched is not read on for long', async () => {
  let read = 0;
  async function* endless() {
    for (const chunk = Buffer.alloc(MIB, 'x'); ; read++) yield chunk;
  }
  await expect(batchesOf(endless(), 'in', 64 * MIB).next()).rejects.toThrow('larger than 64 MiB');
  expect(read).toBeLessThan(66);
});
