// How to put a drifted or a missing object back. A command is given only once the model has run it.
import { type Notice, describeNotices } from '../../model/errors/errors.ts';
import { withoutEntries } from '../../model/fields/entries.ts';
import { type Path, formatPath } from '../../model/fields/path.ts';
import { type Json, equal } from '../../model/object/value.ts';
import { firstOf } from '../../model/text/words.ts';
import { changesBetween } from '../diff/changes/changes.ts';
import { restartsPods } from '../plan/explain/restarts.ts';
import type { Planned } from '../plan/planned.ts';
import { maskForReport } from '../redact/report.ts';
import { createCommand, patchCommand } from './commands.ts';
import type { Comparison, Existing } from './compare.ts';
import type { Difference } from './differences.ts';
import { patchFor } from './patch.ts';
import type { Remedy } from './result.ts';
import { type Surroundings, PATCHER } from './surroundings.ts';
import { hasUnknownValues } from './unknown-values.ts';

export interface RemedyOptions {
  readonly showSecrets?: boolean;
  /** The flags that lead kubectl to the same cluster. */
  readonly clusterFlags?: readonly string[];
}

const FIELDS_NAMED = 3;

const named = (differences: readonly Difference[]): string =>
  firstOf(
    differences.map(({ path }) => formatPath(path)),
    FIELDS_NAMED,
  );

/** The patch for a drifted object. It leaves out the fields whose wanted values are secret or not known. */
export async function revertOf(
  comparison: Comparison,
  { planned, wanted, masked }: Existing,
  surroundings: Surroundings,
  { showSecrets, clusterFlags = [] }: RemedyOptions,
): Promise<Remedy> {
  const { live, fields, isStandIn } = comparison;
  const context = { ...planned.object, versions: [live, wanted] };
  const isPublic = (value: Json, path: Path): boolean => equal(maskForReport(value, path, context), value);
  const unknown = fields.filter(isStandIn);
  const secret = fields.filter(
    (one) =>
      !showSecrets && !isStandIn(one) && one.wanted !== undefined && !one.reordered && !isPublic(one.wanted, one.path),
  );
  const leftOut = new Set([...unknown, ...secret].map(({ path }) => formatPath(path)));
  const caveats: Notice[] = [];
  const apply = (some: typeof fields): string =>
    some.every(({ nextApply }) => nextApply === 'reverts') ? 'run the next apply' : 'apply the manifest by force';
  if (secret.length) {
    const message = `no patch is given for ${named(secret)}, since it would hold a secret; ${apply(secret)}, or add --show-secrets`;
    caveats.push({ code: 'SECRET_NOT_IN_PATCH', message });
  }
  if (unknown.length) {
    const message = `no patch is given for ${named(unknown)}, since the wanted value is not known; ${apply(unknown)}`;
    caveats.push({ code: 'NO_REVERT', message });
  }
  const chosen = fields.filter(({ path }) => !leftOut.has(formatPath(path)));
  if (!chosen.length) return { revert: [], caveats };

  // The live values of a masked object are stand-ins, which a test must not hold.
  const mayShow = (value: Json, path: Path): boolean => (!!showSecrets && !masked) || isPublic(value, path);
  const rehearse = async (differences: readonly Difference[]): Promise<Remedy | Notice> => {
    const { patch, patched } = patchFor(differences, live, wanted, mayShow);
    const outcome = await surroundings.write({ verb: 'update', object: patched, manager: PATCHER }, live);
    if (outcome.status !== 'stored') {
      const errors = outcome.status === 'invalid' ? outcome.errors : [];
      const advice = errors.some(({ code }) => code === 'IMMUTABLE_FIELD')
        ? '; delete the object, and apply it again'
        : '';
      const message = `no patch is given, since the server would refuse it: ${describeNotices(errors)}${advice}`;
      return { code: 'NO_REVERT', message, ...(errors.some(({ fromServer }) => fromServer) && { fromServer: true }) };
    }
    const left = comparison.driftIn(outcome.object).filter(({ path }) => !leftOut.has(formatPath(path)));
    if (left.length)
      return { code: 'NO_REVERT', message: `no patch is given, since ${named(left)} would still differ after it` };
    const { type } = planned.attempt.catalog.findOrGuess(planned.object, live);
    const changes = changesBetween(withoutEntries(live), withoutEntries(outcome.object), type);
    const restarts = restartsPods(live, outcome.object, changes);
    return {
      revert: patch,
      command: patchCommand(live, patch, clusterFlags),
      ...(restarts && { restartsPods: true }),
      caveats,
    };
  };

  // A default that came with an edit, such as a strategy's `rollingUpdate`, may have to go with it.
  const parents = new Set(chosen.map(({ path }) => formatPath(path.slice(0, -1))));
  const implied = comparison.unowned.filter(
    (one) => one.wanted === undefined && one.path.some((_, depth) => parents.has(formatPath(one.path.slice(0, depth)))),
  );
  const first = await rehearse(chosen);
  const remedy = 'code' in first && implied.length ? await rehearse([...chosen, ...implied]) : first;
  return 'code' in remedy ? { revert: [], caveats: [...caveats, remedy] } : remedy;
}

/** The command for a missing object. The plan has rehearsed its request. */
export function creationOf(
  { attempt, object, run }: Planned,
  { showSecrets, clusterFlags = [] }: RemedyOptions,
): Remedy {
  const none = (code: Notice['code'], why: string): Remedy => ({
    revert: [],
    caveats: [{ code, message: `no command is given, since ${why}` }],
  });
  const [manifest, request] = [attempt.manifest.object, run?.writes.at(-1)];
  if (run?.outcome.status !== 'stored' || !request) return { revert: [], caveats: [] };
  if (attempt.prepared?.encrypted?.length || hasUnknownValues(attempt.manifest))
    return none('NO_REVERT', 'some of its values are not known; run the next apply');
  if (!showSecrets && !equal(maskForReport(manifest, [], object), manifest))
    return none('SECRET_NOT_IN_PATCH', 'it would hold a secret; run the next apply, or add --show-secrets');
  const stored = { object: run.outcome.object, dropsFields: run.outcome.dropped.length > 0 };
  return { revert: [], command: createCommand(manifest, request, stored, clusterFlags), caveats: [] };
}
