// What an applier's next apply would do, found by running its client on the local engine.
import { type Client, runFlow } from '../../appliers/flow.ts';
import type { Holder } from '../../appliers/managers/roles.ts';
import { localEngine } from '../../cluster/engine.ts';
import type { Conflict } from '../../model/apiserver/requests.ts';
import type { Notice } from '../../model/errors/errors.ts';
import { toManifest } from '../../model/object/sensitive.ts';
import type { JsonMap } from '../../model/object/value.ts';
import type { Change } from '../diff/changes.ts';
import { skipNotice } from '../plan/explain/prepared.ts';
import { hasPods, restartsPods } from '../plan/explain/restarts.ts';
import { changesOf, transitionOf } from '../plan/explain/transition.ts';
import { clientFor } from './policy.ts';
import type { Subject } from './subject.ts';

export interface Rehearsal {
  /** For a refused apply: what would change if it went through. */
  readonly changes: readonly Change[];
  readonly conflicts: readonly Conflict[];
  readonly errors: readonly Notice[];
  readonly caveats: readonly Notice[];
  readonly restartsPods: boolean;
  readonly result?: JsonMap;
}

export function rehearse(subject: Subject, applier: Holder, manifest: JsonMap): Promise<Rehearsal> {
  return rehearseClient(subject, clientFor(applier, subject), manifest);
}

export async function rehearseClient(subject: Subject, client: Client, stated: JsonMap): Promise<Rehearsal> {
  const { object: live, catalog } = subject;
  const { object: manifest, skipped } = client.prepare?.(stated, live, catalog) ?? { object: stated };
  const idle = { changes: [], conflicts: [], errors: [], caveats: [], restartsPods: false };
  if (skipped) return { ...idle, caveats: [skipNotice(skipped, live)], result: live };
  const run = await runFlow(client.apply(manifest, live, catalog), live, localEngine(catalog));
  if ('reason' in run) return { ...idle, errors: [run.reason] };
  const attempt = { manifest: toManifest(manifest, { file: '', line: 0 }), live, manager: client.manager, catalog };
  const transition = transitionOf(attempt, run);
  const changes = transition ? changesOf(transition) : [];
  const { outcome, deletion } = run;
  const recreation = deletion && {
    code: 'RECREATED',
    message: `the next apply deletes the object: ${deletion.because}`,
  };
  return {
    changes,
    conflicts: outcome.status === 'conflict' ? outcome.conflicts : [],
    errors: outcome.status === 'invalid' ? outcome.errors : [],
    caveats: [...outcome.caveats, ...(recreation ? [recreation] : [])],
    restartsPods: deletion ? hasPods(live) : !!transition && restartsPods(transition.live, transition.result, changes),
    result: transition?.result,
  };
}
