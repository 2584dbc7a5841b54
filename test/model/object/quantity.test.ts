import fc from 'fast-check';
import { expect, test } from 'vitest';
import { formatQuantity, parseQuantity } from '../../../src/model/object/quantity.ts';
import { quantityText } from '../../fuzz/quantities.ts';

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
