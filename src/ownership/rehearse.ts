// What an applier's next apply would do, found by running its client on the local engine.
import type { Conflict } from '../apiserver/requests.ts';
import { type Change, changesBetween } from '../diff/changes.ts';
import { type Holder, isHelm } from '../managers/roles.ts';
import type { Notice } from '../manifest/errors.ts';
import { identityOf, toManifest } from '../manifest/identity.ts';
import type { JsonMap } from '../manifest/value.ts';
import { apiClient } from '../plan/clients/api.ts';
import { kubectlServerSide } from '../plan/clients/kubectl.ts';
import { cannotPatch, kubectlClientSide, threeWayPatch } from '../plan/clients/kubectl-client-side.ts';
import { type Client, runFlow } from '../plan/flow.ts';
import { restartsPods } from '../plan/restarts.ts';
import { transitionOf } from '../plan/transition.ts';
import { localEngine } from '../ports/engine.ts';
import { extractManifest, recordedManifest } from './extract.ts';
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

/** The client that an applier uses on an object. */
function clientFor(applier: Holder, subject: Subject): Client {
  const { manager, method, product = 'kubectl' } = applier;
  // A name that nobody knows is most often kubectl's --field-manager.
  if (method !== 'client-side') return (product === 'kubectl' ? kubectlServerSide : apiClient)(manager, false);
  if (!isHelm(applier) && recordedManifest(applier, subject)) return kubectlClientSide(manager);
  return patchingClient(manager, extractManifest(subject, [applier]));
}

/** A tool that keeps its last manifest outside the object, and patches from that to the next. */
function patchingClient(manager: string, previous: JsonMap): Client {
  const message = `the last manifest of ${manager} is not on the object, and is taken to hold the fields that it owns`;
  return {
    manager,
    *apply(manifest, live = {}, catalog) {
      const target = identityOf(manifest);
      const patch = threeWayPatch(previous, manifest, live, catalog.findOrGuess(target, live));
      if (typeof patch === 'string') return cannotPatch(patch);
      const outcome = yield { verb: 'patch', target, manager, ...patch };
      return { ...outcome, caveats: [{ code: 'MANIFEST_GUESSED', message }] };
    },
  };
}

export function rehearse(subject: Subject, applier: Holder, manifest: JsonMap): Promise<Rehearsal> {
  return rehearseClient(subject, clientFor(applier, subject), manifest);
}

export async function rehearseClient(subject: Subject, client: Client, manifest: JsonMap): Promise<Rehearsal> {
  const { object: live, catalog } = subject;
  const run = await runFlow(client.apply(manifest, live, catalog), live, localEngine(catalog));
  if ('reason' in run) return { changes: [], conflicts: [], errors: [run.reason], caveats: [], restartsPods: false };
  const attempt = { manifest: toManifest(manifest, { file: '', line: 0 }), live, manager: client.manager, catalog };
  const transition = transitionOf(attempt, run);
  const changes = transition ? changesBetween(transition.before, transition.after, transition.type) : [];
  const { outcome } = run;
  return {
    changes,
    conflicts: outcome.status === 'conflict' ? outcome.conflicts : [],
    errors: outcome.status === 'invalid' ? outcome.errors : [],
    caveats: outcome.caveats,
    restartsPods: !!transition && restartsPods(transition.live, transition.result, changes),
    result: transition?.result,
  };
}
