// Holds the model against a real API server on random histories, and exits 1 if they disagree.
//   npm run fuzz -- [--seed 1] [--cases 500 | --sweep] [--kind Pod]... [--version 1.34.3] [--verbose] [--save FILE]
// --only N plays just the history that a finding names.
// --sweep tries each field of each kind in turn instead.
// --verbose also lists the refusals that the model has no check for, and the fields that no accepted object had.
import { writeFileSync } from 'node:fs';
import { parseArgs } from 'node:util';
import { fuzz } from '../test/agreement/fuzz/fuzz.ts';
import { summarise, totals } from '../test/agreement/fuzz/summary.ts';
import { startControlPlane } from '../test/support/control-plane.ts';

const { values } = parseArgs({
  options: {
    seed: { type: 'string', default: '1' },
    cases: { type: 'string', default: '500' },
    only: { type: 'string' },
    kind: { type: 'string', multiple: true },
    version: { type: 'string' },
    sweep: { type: 'boolean' },
    verbose: { type: 'boolean' },
    save: { type: 'string' },
  },
});

const plane = await startControlPlane({ version: values.version });
try {
  const report = await fuzz(plane, {
    seed: Number(values.seed),
    cases: Number(values.cases),
    only: values.only === undefined ? undefined : Number(values.only),
    kinds: values.kind,
    sweep: values.sweep,
  });
  const details = ['Unchecked:', ...summarise(report.unchecked), 'Never accepted:', ...report.unreached];
  console.log([...summarise(report.disagreements), ...(values.verbose ? details : []), totals(report)].join('\n'));
  if (values.save) writeFileSync(values.save, JSON.stringify(report));
  process.exitCode = report.disagreements.length ? 1 : 0;
} finally {
  await plane.stop();
}
