// Holds the model's outcome of one write against a real server's answer.
import type { Outcome, Write } from '../../src/model/apiserver/requests.ts';
import { write as model } from '../../src/model/apiserver/write.ts';
import { formatPath } from '../../src/model/fields/path.ts';
import { type JsonMap, at } from '../../src/model/object/value.ts';
import type { Catalog } from '../../src/model/schema/catalog.ts';
import { type Disagreement, comparable, firstDifference } from './compare.ts';
import type { Answer } from './writes.ts';

/** The model's outcome, at the time that the server's answer shows. */
export function predict(write: Write, live: JsonMap | undefined, answer: Answer, catalog: Catalog): Outcome {
  const entries: any[] = (answer.status === 'stored' && (answer.object as any).metadata.managedFields) || [];
  const times: string[] = entries.map((entry) => entry.time ?? '');
  return model(write, live, { catalog, now: times.sort().at(-1) || '2030-01-01T00:00:00Z' });
}

export function judge(
  write: Write,
  live: any,
  answer: Answer,
  outcome: Outcome,
  dryRun = false,
): Disagreement | undefined {
  if (answer.status === 'stored' && outcome.status === 'stored') {
    const known = JSON.stringify([write, live]);
    const [server, predicted] = [answer.object, outcome.object].map((one) => comparable(one, live, known));
    // The server may store a write that changes only times, but one that it does not store has changed nothing.
    const [kept, expected] = [answer.object, outcome.object].map((one) => at(one, 'metadata', 'resourceVersion'));
    const idle =
      live &&
      !dryRun &&
      live.spec?.type !== 'ExternalName' &&
      // The time that the server gives a request's condition may be the one that it had.
      live.kind !== 'CertificateSigningRequest' &&
      !live.metadata.deletionTimestamp &&
      kept === live.metadata.resourceVersion &&
      kept !== expected;
    return firstDifference(server, predicted) ?? (idle ? { where: '/metadata/resourceVersion' } : undefined);
  }
  const said =
    outcome.status === 'conflict'
      ? outcome.conflicts.map(({ owner, path }) => `${owner.manager} ${formatPath(path)}`).sort()
      : outcome.status === 'invalid' && outcome.errors.map((error) => `${error.field} ${error.message}`);
  if (answer.status !== outcome.status) {
    const server = answer.status === 'stored' ? undefined : answer;
    return { where: `${answer.status}, not ${outcome.status}`, server, model: said };
  }
  const differs = answer.status === 'conflict' && String(answer.conflicts) !== String(said);
  return differs ? { where: 'conflicts', server: answer.conflicts, model: said } : undefined;
}
