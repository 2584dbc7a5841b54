// Who sends a request.
import type { Notice } from '../../errors/errors.ts';
import type { User } from '../context.ts';

/** The reason in every caveat that knowing the user would settle. */
export const UNKNOWN_USER = 'it depends on who applies, which --applied-by tells';

export function dependsOnUser({ message }: Notice): boolean {
  return message.includes(UNKNOWN_USER);
}

/** A user with the groups that authentication adds. */
export function authenticated(username: string, groups: readonly string[] = []): User {
  const namespace = /^system:serviceaccount:([^:]+):[^:]+$/.exec(username)?.[1];
  const implied = namespace ? ['system:serviceaccounts', `system:serviceaccounts:${namespace}`] : [];
  const last = username === 'system:anonymous' ? 'system:unauthenticated' : 'system:authenticated';
  return { username, groups: [...new Set([...groups, ...implied, last])] };
}

export function serviceAccountUser(namespace: string, name: string): User {
  return authenticated(`system:serviceaccount:${namespace}:${name}`);
}
