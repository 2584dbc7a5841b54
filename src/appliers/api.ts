import type { Applier } from './flow.ts';

/** Server-side apply as controllers send it: one request, with no migration from client-side apply. */
export function apiClient(manager: string, force: boolean): Applier {
  return {
    manager,
    *apply(object) {
      return yield { verb: 'apply', object, manager, force };
    },
  };
}
