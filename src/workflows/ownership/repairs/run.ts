// The entries of `takeover`, `disown`, `migrate` and `undo`. They write nothing until the caller commits.
import { FieldwiseError } from '../../../model/errors/errors.ts';
import { type ExitCode, type Result, EXIT } from '../../exit.ts';
import type { Connection, FullHost } from '../../host.ts';
import type { RepairReport } from '../../redact/ownership.ts';
import type { Redacted } from '../../redact/redacted.ts';
import { type Source, loadManifests, objectsOf } from '../../sources.ts';
import type { RepairRequest } from '../advice/commands.ts';
import { type SelectOptions, openScope, selectObjects } from '../select.ts';
import type { UndoRecord } from './record.ts';
import { type CommitPorts, type Proposal, proposeRepair, proposeUndo } from './repair.ts';

export interface RepairOptions extends Omit<SelectOptions, 'live' | 'filename'> {
  readonly manifest?: readonly Source[];
}

/** What a repair would do, and the way to do it. */
export interface ProposedRepair extends Result<Redacted<RepairReport>> {
  readonly server: string;
  readonly commit: (ports: Omit<CommitPorts, 'store'>) => Promise<Result<Redacted<RepairReport>>>;
}

export async function runRepair(
  words: readonly string[],
  request: RepairRequest,
  options: RepairOptions,
  host: FullHost,
): Promise<ProposedRepair> {
  const { manifest } = options;
  const manifests = objectsOf(await loadManifests(manifest, 'desired', host, { required: !!manifest }));
  const selected = await selectObjects(words, options, host);
  return proposed(await proposeRepair({ ...selected, request, manifests }), selected.connection as Connection);
}

export async function runUndo(
  recordFor: (server: string) => UndoRecord,
  options: RepairOptions,
  host: FullHost,
): Promise<ProposedRepair> {
  const scope = await openScope(options, host);
  const connection = scope.connection as Connection;
  const record = recordFor(connection.server);
  const proposal = await proposeUndo(record, { ...scope, helmRecords: undefined });
  // On the wrong cluster all the objects are missing, which must not be reported as nothing to undo.
  const allGone = proposal.report.objects.every(({ caveats }) => caveats[0]?.code === 'OBJECT_GONE');
  if (record.server === connection.server || !allGone) return proposed(proposal, connection);
  throw new FieldwiseError('OTHER_CLUSTER', `the record is for ${record.server}, and this is ${connection.server}`, {
    hint: 'Check --context.',
  });
}

function proposed({ report, commit }: Proposal, { server, managedFields }: Connection): ProposedRepair {
  return {
    report,
    exitCode: exitCodeOf(report),
    server,
    async commit(ports) {
      const done = await commit({ ...ports, store: managedFields });
      // Objects are still pending only if the batch was interrupted.
      return { report: done, exitCode: done.summary.pending ? EXIT.failed : exitCodeOf(done) };
    },
  };
}

function exitCodeOf({ summary }: RepairReport): ExitCode {
  if (summary.failed || summary.unknown) return EXIT.failed;
  return summary.refused ? EXIT.refused : summary.pending ? EXIT.findings : EXIT.clean;
}
