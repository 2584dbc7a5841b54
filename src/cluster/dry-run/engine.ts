import type { Outcome, Write } from '../../model/apiserver/requests.ts';
import { write } from '../../model/apiserver/write.ts';
import type { Notice } from '../../model/errors/errors.ts';
import { type JsonMap, stringAt } from '../../model/object/value.ts';
import type { Catalog } from '../../model/schema/catalog.ts';
import { type DryRuns, type Engine, type Unanswered, PLANNED_TIME, targetOf } from '../engine.ts';
import { conflictsIn } from './conflicts.ts';
import { errorsIn, warningNotice } from './notices.ts';
import { withoutServerAssigned } from './server-assigned.ts';

/** The code for a write that may be valid, but for which no dry run is possible. */
export const NO_DRY_RUN = 'NO_DRY_RUN';

export const NO_RIGHT_TO_WRITE = 'a dry run needs the right to write, which you do not have';

export const CHANGED_MEANWHILE: Notice = {
  code: 'CHANGED_MEANWHILE',
  message: 'the live object changed while it was planned, so some changes here may be those of another writer',
};

export function noDryRun(message: string): Unanswered {
  return { status: 'unknown', reason: { code: NO_DRY_RUN, message } };
}

/** The engine that sends dry runs to a real server. The model adds only the details that a refusal lacks. */
export function serverEngine(dryRuns: DryRuns, catalog: Catalog): Engine {
  async function ask(request: Write, live: JsonMap | undefined): Promise<Outcome | Unanswered> {
    const notServed = catalog.whyNotServed(targetOf(request));
    if (notServed) return { status: 'invalid', errors: [notServed], caveats: [] };
    const allowed = await dryRuns.allows(request, live !== undefined);
    if (allowed === false) return noDryRun(NO_RIGHT_TO_WRITE);
    const reply = allowed === true ? await dryRuns.send(request) : allowed;
    if (reply.status === 'unknown') return reply;

    const sent = 'patch' in request ? request.patch : request.object;
    const warnings = reply.warnings.map(warningNotice);
    if (reply.status === 'accepted') {
      const [read, found] = [live, reply.object].map((one) => stringAt(one, 'metadata', 'resourceVersion'));
      const object = withoutServerAssigned(reply.object, sent, live);
      return {
        status: 'stored',
        object,
        dropped: [],
        warnings,
        caveats: read === found ? [] : [CHANGED_MEANWHILE],
      };
    }

    const modelled = write(request, live, { catalog, now: PLANNED_TIME });
    const attempted = modelled.status === 'stored' ? modelled.object : modelled.attempted;
    const conflicts = conflictsIn(reply.refusal, request, live, modelled);
    if (!conflicts.length)
      return {
        status: 'invalid',
        errors: errorsIn(reply.refusal, modelled.status === 'invalid' ? modelled.errors : []),
        attempted,
        httpStatus: Number(reply.refusal['code']) || undefined,
        warnings,
        caveats: [],
      };
    const forced = request.verb === 'apply' ? await dryRuns.send({ ...request, force: true }) : undefined;
    const ifForced = forced?.status === 'accepted' ? withoutServerAssigned(forced.object, sent, live) : attempted;
    return { status: 'conflict', conflicts, attempted: ifForced, warnings, caveats: [] };
  }
  return { name: 'server', write: ask };
}
