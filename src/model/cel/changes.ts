/**
 * What changed in CEL other than by a new function, with the minor version that first has the change. It holds for new
 * and stored expressions alike. Those of 1.37 were read from upstream's source, and the others are held to real servers.
 */
const FIRST_VERSIONS = {
  /** `quantity` and `isQuantity` cost by the length of their text. */
  pricesQuantities: 30,
  /** The estimate gives the result of a macro the size of its range. */
  sizesMacroResults: 30,
  /** The arguments of `format` are checked when it compiles, and lists at any depth in them may mix types. */
  checksFormats: 31,
  /** `optMap` and `optFlatMap` compile on a receiver in which a type has to be inferred. */
  infersInOptMap: 32,
  /** `==` on Kubernetes' own types has a price of its own, and the estimate knows the size of a URL. */
  pricesEquality: 32,
  /** Kubernetes' prices count in policies and match conditions, and not only in the rules of CRDs. */
  pricesPolicies: 32,
  /** `indexOf` and `lastIndexOf` give -1 for a start at or past the end of the text, and no error. */
  searchesPastEnd: 32,
  /** Sizes are followed through `dyn()`, optionals, and the lists and maps that an expression builds. */
  followsSizes: 33,
  /** `containsCIDR` also holds for a range that does not start where the outer one does. */
  containsInnerRanges: 33,
  /** `%e` has no narrow spaces around its `×`. */
  compactsExponents: 33,
  /** `''.lastIndexOf('a')` is -1, and no error. */
  searchesEmptyText: 34,
  /** The estimate reads the `maxLength` of an int-or-string. */
  boundsIntOrString: 34,
  /** `duration(1)` does not compile, where it used to fail when evaluated. */
  refusesDurationOfInt: 37,
  /** A field's name may stand in backticks. */
  takesBackticks: 37,
  /** A search for `''` checks its start like any other. */
  checksEmptySearch: 37,
  /** A field of an optional keeps its schema. */
  keepsSchemaInOptionals: 37,
};

export type Changes = Readonly<Record<keyof typeof FIRST_VERSIONS, boolean>>;

export const changesIn = (minor: number): Changes =>
  Object.fromEntries(Object.entries(FIRST_VERSIONS).map(([name, first]) => [name, minor >= first])) as Changes;
