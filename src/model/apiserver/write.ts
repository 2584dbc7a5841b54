import type { Notice } from '../errors/errors.ts';
import { entriesOf } from '../fields/entries.ts';
import { type Identity, identityOf } from '../object/identity.ts';
import { type JsonMap, at, withAt } from '../object/value.ts';
import type { Decision } from './admission/plugin.ts';
import { validatingPolicies } from './admission/policy/validating.ts';
import { caveatsOn } from './caveats.ts';
import { type Context, type Server, refuse } from './context.ts';
import { asServed } from './decode/versions.ts';
import { withGateAdvice } from './gate-advice.ts';
import type { Outcome, Write } from './requests.ts';
import { whyTooLarge } from './sizes.ts';
import { storeUnchanged, withWarnings } from './store.ts';
import { staleness } from './validation/lifecycle.ts';
import { apply } from './verbs/apply.ts';
import { isNoOpApply } from './verbs/no-op.ts';
import { scale } from './verbs/scale.ts';
import { patch, put } from './verbs/update.ts';
import { requestWarnings } from './warnings/index.ts';

/**
 * What an API server answers to one write, given the object that it stores under that name, in any version. It keeps no
 * state: pass the outcome's object to the next write.
 */
export function write(request: Write, stored: JsonMap | undefined, server: Server): Outcome {
  const outcome = answer(request, stored, server);
  if (outcome.status !== 'invalid') return outcome;
  const errors = withGateAdvice(outcome.errors, server.catalog, (catalog) => {
    const other = answer(request, stored, { ...server, catalog });
    // A conflict ends the write before validation, so it lifts nothing.
    return other.status === 'stored' ? [] : other.status === 'invalid' ? other.errors : outcome.errors;
  });
  return { ...outcome, errors };
}

function answer(request: Write, stored: JsonMap | undefined, server: Server): Outcome {
  const { catalog } = server;
  const target = targetOf(request, stored);
  const notServed = catalog.whyNotServed(target);
  if (notServed) return { status: 'invalid', errors: [notServed], caveats: [] };

  const resource = catalog.findOrGuess(target, stored);
  const { subresource, manager } = request;
  if (stored && server.trustsStored && isNoOpApply(request, stored, resource)) {
    const context: Context = { ...server, resource, live: stored, subresource, manager };
    const unchanged = storeUnchanged(stored, context);
    if (unchanged) return withWarnings(unchanged, requestWarnings(request, context));
  }

  const live = stored && asServed(stored, resource, catalog);
  const context: Context = { ...server, resource, live, subresource, manager };
  const rejection = (server.admission && whyTooLarge(request)) ?? whyTargetIsInvalid(request, context);
  if (rejection) return { status: 'invalid', errors: [rejection], caveats: [] };

  const outcome = withWarnings(dispatch(request, context), requestWarnings(request, context));
  return { ...outcome, caveats: [...caveatsOn(stored, context), ...outcome.caveats] };
}

/** What the validating admission policies say to a DELETE of a stored object. */
export function admitDeletion(stored: JsonMap, server: Server): Decision | undefined {
  const { admission, catalog } = server;
  if (!admission || admission.disabledPlugins?.includes(validatingPolicies.name)) return undefined;
  const resource = catalog.findOrGuess(identityOf(stored), stored);
  return validatingPolicies.validate?.(stored, {
    ...server,
    admission,
    resource,
    live: stored,
    subresource: undefined,
    deletes: true,
  });
}

function targetOf(request: Write, stored: JsonMap | undefined): Identity {
  if (request.verb === 'patch') return request.target;
  return identityOf(request.subresource === 'scale' && stored ? stored : request.object);
}

function whyTargetIsInvalid({ verb, subresource }: Write, { resource, live }: Context): Notice | undefined {
  if (live && verb === 'create') return { code: 'ALREADY_EXISTS', message: 'the object already exists' };
  if (!live && resource.terminating && !subresource && (verb === 'create' || verb === 'apply')) {
    const message = `a ${resource.kind} cannot be created while its CRD is being deleted; wait until that has gone, and create the CRD again`;
    return { code: 'CRD_TERMINATING', message };
  }
  if (!live && (subresource || verb === 'update' || verb === 'patch')) {
    return { code: 'NOT_FOUND', message: 'the object does not exist' };
  }
  if ((subresource === 'status' && !resource.hasStatus) || (subresource === 'scale' && !resource.replicasPath)) {
    return { code: 'NOT_FOUND', message: `a ${resource.kind} has no ${subresource} subresource` };
  }
  if (verb === 'apply' && !entriesOf(live)) {
    return { code: 'MALFORMED_MANAGED_FIELDS', message: "the live object's managedFields are malformed" };
  }
  return undefined;
}

function dispatch(request: Write, context: Context): Outcome {
  const { resource, live } = context;
  if (request.subresource === 'scale' && live && resource.replicasPath) {
    return scale(request, live, resource.replicasPath, context);
  }
  if (request.verb === 'patch') return patch(request, live ?? {}, context);
  const sent = request.object;
  if (request.verb === 'apply' && !live && at(sent, 'metadata', 'uid')) {
    const message = 'names an object that does not exist; take it out of the manifest';
    return refuse([{ code: 'STALE_OBJECT', path: ['metadata', 'uid'], message }]);
  }
  // The server checks the uid of a replace even where it ignores the rest of the metadata.
  const stale = request.verb === 'update' ? staleness(sent, live, 'uid') : [];
  if (stale.length) return refuse(stale);
  const object = resource.namespaced ? sent : withAt(sent, ['metadata', 'namespace'], undefined);
  return request.verb === 'apply' ? apply({ ...request, object }, context) : put({ ...request, object }, context);
}
