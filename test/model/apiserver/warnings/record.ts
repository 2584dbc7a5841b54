// Records what real servers warn of: npx tsx test/model/apiserver/warnings/record.ts 1.29.4 1.34.3
import { existsSync, readFileSync, writeFileSync } from 'node:fs';
import { startControlPlane } from '../../../support/control-plane.ts';
import { type Recording, RECORDING, askServer } from './replay.ts';

const recording: Recording = existsSync(RECORDING) ? JSON.parse(readFileSync(RECORDING, 'utf8')) : {};
for (const version of process.argv.slice(2)) {
  const cluster = await startControlPlane({ version });
  const minor = version.split('.')[1]!;
  const answers = await askServer(cluster).finally(cluster.stop);
  for (const name of new Set([...Object.keys(recording), ...Object.keys(answers)])) {
    const lines = Object.entries(recording[name] ?? {}).map(
      ([line, minors]) => [line, minors.split(' ').filter((one) => one !== minor)] as const,
    );
    const merged = new Map(lines);
    for (const line of answers[name] ?? []) merged.set(line, [...(merged.get(line) ?? []), minor].sort());
    recording[name] = Object.fromEntries(
      [...merged].flatMap(([line, minors]) => (minors.length ? [[line, minors.join(' ')]] : [])),
    );
  }
}
writeFileSync(RECORDING, `${JSON.stringify(recording, null, 2)}\n`);
