import { homedir } from 'node:os';
import { isAbsolute, join } from 'node:path';
import type { Environment } from '../cluster/options.ts';

const UNDER_HOME = { XDG_CACHE_HOME: '.cache', XDG_CONFIG_HOME: '.config', XDG_STATE_HOME: '.local/state' };

export function homeOf(env: Environment): string {
  return env['HOME'] || homedir();
}

/** Our folder under one of XDG's. As its specification asks, a relative path there counts as unset. */
export function userFolder(variable: keyof typeof UNDER_HOME, env: Environment): string {
  const given = env[variable] ?? '';
  return join(isAbsolute(given) ? given : join(homeOf(env), UNDER_HOME[variable]), 'fieldwise');
}
