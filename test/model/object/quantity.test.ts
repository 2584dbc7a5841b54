import fc from 'fast-check';
import { expect, test } from 'vitest';
import { formatQuantity, isPlainQuantity, parseQuantity, roundToMillis } from '../../../src/model/object/quantity.ts';
import { quantityText } from '../../agreement/fuzz/quantities.ts';

test('a quantity keeps its amount when it is written', () => {
  const property = fc.property(quantityText, (text) => {
    const quantity = parseQuantity(text)!;

    expect(parseQuantity(formatQuantity(quantity))!.nanos).toBe(quantity.nanos);
  });
  fc.assert(property, { seed: 1, numRuns: 1000 });
});

test.each(['', '1 Gi', '1gi', '1K', '1e', '1e1.5', '--1', '1Gi1'])('"%s" is not a quantity', (text) => {
  expect(parseQuantity(text)).toBeUndefined();
});

test('every plain quantity is written as it was read, and needs no rounding', () => {
  const suffixes = ['', 'n', 'u', 'm', 'k', 'M', 'G', 'T', 'Ki', 'Mi', 'Gi', 'Ti', 'K', 'mi'];
  const texts = suffixes.flatMap((suffix) => Array.from({ length: 2100 }, (_, amount) => `${amount}${suffix}`));
  const plain = texts.filter(isPlainQuantity);
  expect(plain).toContain('512Mi');
  expect(plain.map((text) => formatQuantity(roundToMillis(parseQuantity(text)!)))).toEqual(plain);
});
