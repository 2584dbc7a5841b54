// Scores a read-only plan against a real API server with random guards. docs/evidence.md has the method and the options.
import { parseArgs } from 'node:util';
import { playAdmission } from '../test/agreement/admission.ts';
import { OPTIONS, runScorer } from '../test/agreement/scores.ts';

const { values } = parseArgs({
  options: { ...OPTIONS, engine: { type: 'string', default: 'local' }, context: { type: 'string', default: 'viewer' } },
});
const flags = [`--engine=${values.engine}`, `--context=${values.context}`];

await runScorer(values, { bare: false, play: (cluster, settings) => playAdmission(cluster, settings, flags) });
