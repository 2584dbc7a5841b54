import { type Notice, FieldwiseError } from '../../model/errors/errors.ts';
import type { HelmVersion, Method } from './apply.ts';

/** The flags of Helm's that decide how it writes. */
export interface WriteFlags {
  readonly serverSide?: 'auto' | 'true' | 'false';
  readonly forceConflicts?: boolean;
  readonly forceReplace?: boolean;
  readonly takeOwnership?: boolean;
}

export interface Choice {
  readonly method: Method;
  readonly because: string;
}

/** The revision whose method `auto` follows: the highest for an upgrade, and the target for a rollback. */
interface Precedent {
  readonly revision: number;
  readonly status: string;
  readonly recordedMethod: Method | undefined;
}

export const METHOD_WORDS: Readonly<Record<Method, string>> = { ssa: 'server-side', csa: 'client-side' };

/** Chooses server-side or client-side apply, as Helm does. An install has no `precedent`. */
export function chooseMethod(
  serverSide: WriteFlags['serverSide'],
  precedent: Precedent | undefined,
  role: 'latest' | 'target',
  helmVersion: HelmVersion = 4,
): Choice {
  if (helmVersion === 3) return { method: 'csa', because: 'Helm 3 has no server-side apply' };
  if (serverSide === 'true' || serverSide === 'false') {
    return { method: serverSide === 'true' ? 'ssa' : 'csa', because: `--server-side=${serverSide} was given` };
  }
  if (!precedent) return { method: 'ssa', because: 'Helm 4 installs server-side by default' };
  const { revision, status, recordedMethod } = precedent;
  const which =
    role === 'target' ? "the rollback's target" : `the latest${status === 'failed' ? ' although it failed' : ''}`;
  const what = recordedMethod ? `it was applied ${METHOD_WORDS[recordedMethod]}` : 'Helm 3 stored it with no method';
  return { method: recordedMethod ?? 'csa', because: `auto follows revision ${revision}, ${which}, and ${what}` };
}

const FORCES =
  '--force-conflicts is for server-side apply: it takes fields from other managers. ' +
  '--force-replace (or --force) is for client-side: it replaces each object whole.';

/** Refuses the flags that Helm refuses whatever the release's state. */
export function checkFlags({ serverSide, forceConflicts, forceReplace }: WriteFlags, helmVersion?: HelmVersion): void {
  if (forceConflicts && forceReplace) {
    throw new FieldwiseError('USAGE', 'Helm refuses --force-conflicts together with --force-replace', {
      hint: `${FORCES} Give one of them.`,
    });
  }
  if (helmVersion === 3 && (serverSide === 'true' || forceConflicts)) {
    throw new FieldwiseError('USAGE', `Helm 3 has no ${forceConflicts ? '--force-conflicts' : '--server-side'}`, {
      hint: 'Leave out that flag, or --helm-version 3.',
    });
  }
}

/** Why Helm refuses these flags with this method. It finds that out only after it has stored the revision. */
export function whyFlagsConflict(method: Method, flags: WriteFlags): Notice | undefined {
  const how = `this write is ${METHOD_WORDS[method]}`;
  if (method === 'ssa' && flags.forceReplace) {
    const message = `Helm cannot use server-side apply and force replace together, and ${how}`;
    return { code: 'FORCE_REPLACE_WITH_SERVER_SIDE', message };
  }
  if (method === 'csa' && flags.forceConflicts) {
    const message = `Helm takes --force-conflicts only with server-side apply, and ${how}`;
    return { code: 'FORCE_CONFLICTS_WITH_CLIENT_SIDE', message };
  }
  return undefined;
}
