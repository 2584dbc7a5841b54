import type { Applier } from './flow.ts';

/** The bare server-side apply that controllers send: one request, and no migration. */
export function apiClient(manager: string, force: boolean): Applier {
  return {
    manager,
    *apply(object) {
      return yield { verb: 'apply', object, manager, force };
    },
  };
}
