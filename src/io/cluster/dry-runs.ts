import { noDryRun } from '../../cluster/dry-run/engine.ts';
import { type DryRuns, type Unanswered, targetOf } from '../../cluster/engine.ts';
import { affectsOneRead, ifReadable } from '../../cluster/live-state.ts';
import { resolveKind } from '../../cluster/resolve.ts';
import type { Write } from '../../model/apiserver/requests.ts';
import type { KubeClient } from './client.ts';
import type { Resource } from './discovery.ts';
import { unreadable } from './live-state.ts';
import type { Write as Request } from './objects.ts';

/** The model's writes, sent to a real server as dry runs. */
export function dryRuns(client: KubeClient): DryRuns {
  const resourceFor = async (request: Write): Promise<Resource | Unanswered> => {
    const target = targetOf(request);
    const lookup = resolveKind(await client.discovery(), target);
    if (lookup.outcome === 'served') return lookup.resource;
    return noDryRun(`the cluster does not serve ${target.kind} in ${target.apiVersion} now`);
  };
  return {
    async allows(request, exists) {
      const resource = await resourceFor(request);
      if ('status' in resource) return resource;
      const { namespace, name } = targetOf(request);
      const { verb, subresource } = request;
      // The wide questions come first, since one answer to them serves many objects.
      const may = async (action: string): Promise<boolean> =>
        (await client.can(action, resource, { subresource })) ||
        (await client.can(action, resource, { subresource, namespace })) ||
        (verb !== 'create' && client.can(action, resource, { subresource, namespace, name }));
      try {
        return verb === 'apply' ? (await may('patch')) && (exists || (await may('create'))) : await may(verb);
      } catch (error) {
        if (!affectsOneRead(error)) throw error;
        return unreadable(error);
      }
    },
    user: () => ifReadable(client.user()),
    async send(request) {
      const resource = await resourceFor(request);
      if ('status' in resource) return resource;
      const { namespace, name } = targetOf(request);
      const { manager: fieldManager, subresource } = request;
      const written = await client.write(resource, {
        ...payloadOf(request),
        namespace,
        name,
        subresource,
        fieldManager,
        dryRun: true,
      });
      if (written.outcome === 'unknown') return unreadable(written.error);
      const { warnings } = written;
      return written.outcome === 'accepted'
        ? { status: 'accepted', object: written.object, warnings }
        : { status: 'refused', refusal: written.status, warnings };
    },
  };
}

function payloadOf(request: Write): Pick<Request, 'verb' | 'body' | 'force' | 'fieldValidation'> {
  if (request.verb === 'apply') return { verb: 'apply', body: request.object, force: request.force };
  const fieldValidation = request.strict ? 'Strict' : undefined;
  return request.verb === 'patch'
    ? { verb: `${request.type}-patch`, body: request.patch, fieldValidation }
    : { verb: request.verb, body: request.object, fieldValidation };
}
