/** The server's limits on the cost of one evaluation, and of all those for one object. */
export const EXPRESSION_BUDGET = 1_000_000;
export const OBJECT_BUDGET = 10_000_000;

/** Thrown to end an evaluation at once. */
export class OverBudget extends Error {}

// Some work costs next to nothing by the server's count, such as joining lists or comparing nested ones, and only its
// request timeout ends that. Here such steps are counted, so that the same input always gets the same answer.
const MAX_UNCOUNTED_STEPS = 30_000_000;
let stepsLeft = Infinity;

/** Records work that an evaluation's cost does not reflect. */
export function spend(steps: number): void {
  if ((stepsLeft -= steps) < 0) throw new OverBudget();
}

/** Runs one evaluation with its own allowance for `spend`. */
export function withAllowance<T>(evaluate: () => T): T {
  const outer = stepsLeft;
  stepsLeft = MAX_UNCOUNTED_STEPS;
  try {
    return evaluate();
  } finally {
    stepsLeft = outer;
  }
}
