// Scores offline plans and diffs against a real API server. docs/evidence.md has the method and the options.
import { parseArgs } from 'node:util';
import { SUITES, VALUE_CHECKS, playAgreement } from '../test/agreement/agreement.ts';
import { OPTIONS, runScorer } from '../test/agreement/scores.ts';

const { values } = parseArgs({
  options: {
    ...OPTIONS,
    suite: { type: 'string', multiple: true, default: SUITES },
    'min-value-checks': { type: 'string', default: '0' },
  },
});
if (!values.suite.every((suite) => SUITES.includes(suite))) {
  console.error(`--suite is one of: ${SUITES.join(', ')}`);
  process.exit(2);
}

await runScorer(values, {
  bare: true,
  play: (cluster, settings) => playAgreement(cluster, settings, values.suite),
  minimum: (score) => (score.startsWith(VALUE_CHECKS) ? Number(values['min-value-checks']) : undefined),
});
