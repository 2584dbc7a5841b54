import type { Put } from '../../model/apiserver/requests.ts';
import { type Notice, FieldwiseError } from '../../model/errors/errors.ts';
import { mapScalars } from '../../model/fields/edit.ts';
import { identityOf, label } from '../../model/object/identity.ts';
import { type Json, type JsonMap, stringAt, withAt } from '../../model/object/value.ts';
import type { DryRuns, Reply } from '../engine.ts';
import type { ClusterState } from '../state.ts';
import { NO_DRY_RUN } from './engine.ts';
import { errorsIn, warningNotice } from './notices.ts';

/** The server's response to creating an object, as if the cluster did not have it yet. */
export type Created =
  | { readonly status: 'accepted'; readonly object: JsonMap; readonly caveats: readonly Notice[] }
  | { readonly status: 'refused'; readonly errors: readonly Notice[] }
  /** No dry run is possible, so the model must answer. */
  | { readonly status: 'unasked'; readonly caveat: Notice };

/** Sent in place of a name that is taken. It is short, and valid for every kind that has no fixed form of name. */
const ALIAS = 'fieldwise-dry-run';
const [NAME, NAMESPACE] = [
  ['metadata', 'name'],
  ['metadata', 'namespace'],
];

export function unasked(why: string): Created & { readonly status: 'unasked' } {
  return { status: 'unasked', caveat: { code: 'PLANNED_LOCALLY', message: `the model answered, since ${why}` } };
}

/**
 * A dry-run create that does not depend on what the cluster holds: an object that exists is sent under another name,
 * and one whose namespace does not exist is sent to another namespace. Throws if the server does not respond.
 */
export async function createOnServer(object: JsonMap, clusterState: ClusterState, dryRuns: DryRuns): Promise<Created> {
  const { name, namespace } = identityOf(object);
  const send = (sent: JsonMap): Promise<Reply | string> => ask(sent, dryRuns, clusterState.engine === 'server');
  let [sent, reply] = [object, await send(object)];
  const elsewhere = namespace === clusterState.namespace ? 'default' : clusterState.namespace;
  for (const other of new Set([elsewhere, 'default'])) {
    if (!isRefusal(reply, /^namespaces ".*" not found|because it is being terminated$/)) break;
    sent = withAt(object, NAMESPACE, other);
    reply = await ask(sent, dryRuns, false);
  }
  if (isRefusal(reply, /already exists$/)) {
    reply = await send(withAt(sent, NAME, ALIAS));
    // The server validated the object before it found the name taken, so this refusal can only be about the alias.
    if (typeof reply !== 'string' && reply.status === 'refused')
      return unasked('it exists already, and a dry run under another name is refused');
  }
  if (isRefusal(reply, /already allocated|exceeded quota/))
    return unasked('an address, a port or the quota that it needs is in use');
  if (typeof reply === 'string') return unasked(reply);
  if (reply.status === 'refused') return { status: 'refused', errors: errorsIn(reply.refusal) };

  const message = `its namespace takes no new objects, so the server was asked about it in ${identityOf(sent).namespace}`;
  const answer = identityOf(reply.object).name === ALIAS ? (renamed(reply.object, name) as JsonMap) : reply.object;
  return {
    status: 'accepted',
    object: sent === object ? answer : withAt(answer, NAMESPACE, namespace),
    caveats: [
      ...(sent === object ? [] : [{ code: 'OTHER_NAMESPACE' as const, message }]),
      // Callers report unknown fields themselves, with their paths.
      ...reply.warnings.filter((text) => !text.startsWith('unknown field')).map(warningNotice),
    ],
  };
}

/** The server's reply, or why it cannot be asked. */
async function ask(object: JsonMap, dryRuns: DryRuns, needsRight: boolean): Promise<Reply | string> {
  const request: Put = { verb: 'create', object, manager: 'fieldwise' };
  const allowed = await dryRuns.allows(request, false);
  if (allowed === false && !needsRight) return 'a dry run needs the right to create, which you do not have';
  if (allowed === false) {
    throw new FieldwiseError(
      'CLUSTER_FORBIDDEN',
      `a dry run of ${label(identityOf(object))} needs the right to create it`,
      {
        hint: 'With --engine auto, the model answers where the server cannot be asked.',
      },
    );
  }
  const reply = allowed === true ? await dryRuns.send(request) : allowed;
  if (reply.status !== 'unknown') return reply;
  if (reply.reason.code === NO_DRY_RUN) return reply.reason.message;
  throw new FieldwiseError(reply.reason.code, reply.reason.message, {
    hint: 'Try again, or work without the cluster.',
  });
}

function isRefusal(reply: Reply | string, wording: RegExp): boolean {
  return typeof reply !== 'string' && reply.status === 'refused' && wording.test(stringAt(reply.refusal, 'message'));
}

/** Puts the real name back wherever the server has copied the alias, such as into a Job's labels. */
function renamed(value: Json, name: string): Json {
  return mapScalars(value, (scalar) => (typeof scalar === 'string' ? scalar.replaceAll(ALIAS, () => name) : scalar));
}
