import fc from 'fast-check';

/** Quantities in every spelling, of sizes that a suffix can still express. */
export const quantityText = fc
  .tuple(
    fc.constantFrom('', '', '+', '-'),
    fc.stringMatching(/^(\d{1,4}|[1-9]000|1024|2048)(\.\d{0,5})?$/),
    fc.constantFrom('', 'n', 'u', 'm', 'k', 'M', 'G', 'T', 'Ki', 'Mi', 'Gi', 'Ti', 'e3', 'E2', 'e-4', 'e+6', 'e0'),
  )
  .map((parts) => parts.join(''));
