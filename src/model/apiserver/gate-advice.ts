import type { Notice } from '../errors/errors.ts';
import { type Catalog, withGates } from '../schema/catalog.ts';
import { FEATURE_GATES, isSettable } from '../schema/feature-gates.ts';

const idOf = ({ code, field, message }: Notice): string => `${code} ${field} ${message}`;

/**
 * The errors of a refused write, each with the feature gate that would lift it, if one would. `errorsWith` makes the same
 * write to a server with other gates. A gate is named only if that write loses the error and gains none.
 */
export function withGateAdvice(
  errors: readonly Notice[],
  catalog: Catalog,
  errorsWith: (other: Catalog) => readonly Notice[],
): readonly Notice[] {
  const flips = FEATURE_GATES.filter(
    ([name, gate]) => isSettable(gate, catalog.minor) && catalog.gates[name] === !!gate.tightens,
  ).map(([name]) => [name, !catalog.gates[name]] as const);
  const remaining = (flipped: typeof flips): Set<string> =>
    new Set(errorsWith(withGates(catalog, Object.fromEntries(flipped))).map(idOf));
  // Most refusals have nothing to do with a gate, and one write with all of them flipped shows that.
  const standing = remaining(flips);
  const ids = new Set(errors.map(idOf));
  if ([...ids].every((id) => standing.has(id))) return errors;

  const trials = flips
    .map((flip) => ({ flag: flip.join('='), left: remaining([flip]) }))
    .filter(({ left }) => [...left].every((id) => ids.has(id)));
  return errors.map((error) => {
    const lifting = trials.find(({ left }) => !left.has(idOf(error)));
    return lifting
      ? { ...error, message: `${error.message}; a cluster with --feature-gates ${lifting.flag} accepts this` }
      : error;
  });
}
