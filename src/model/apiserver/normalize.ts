import type { Notice } from '../errors/errors.ts';
import { identityOf } from '../object/identity.ts';
import { SERVER_SET } from '../object/metadata.ts';
import { type JsonMap, isMap, omit, withAt } from '../object/value.ts';
import type { Catalog } from '../schema/catalog.ts';
import { noticeOf } from './context.ts';
import { decode } from './decode/codec.ts';
import { withGateAdvice } from './gate-advice.ts';
import { rulesFor } from './kinds/index.ts';
import type { Dropped } from './requests.ts';
import { store } from './store.ts';

/** What the server would store on creating a manifest, without the metadata that the server sets. */
export interface Normalized {
  /** If there are `errors`, this is the object as it was when the model stopped. */
  readonly object: JsonMap;
  /** Why the server would refuse it. */
  readonly errors: readonly Notice[];
  readonly dropped: readonly Dropped[];
  readonly caveats: readonly Notice[];
}

const BOOKKEEPING = [...SERVER_SET, 'managedFields'];

/** An object without managedFields and the metadata that the server sets, such as `uid`. */
export function withoutBookkeeping(object: JsonMap): JsonMap {
  const { metadata } = object;
  return isMap(metadata) ? withAt(object, ['metadata'], omit(metadata, ...BOOKKEEPING)) : object;
}

/** Runs a create without tracking ownership. An object of an unknown kind is returned as written. */
export function normalize(manifest: JsonMap, catalog: Catalog): Normalized {
  const result = create(manifest, catalog);
  if (!result.errors.length) return result;
  return { ...result, errors: withGateAdvice(result.errors, catalog, (other) => create(manifest, other).errors) };
}

/** The same without the checks on values, for a live object, or for a manifest that will be compared with a valid one. */
export function normalizeValid(manifest: JsonMap, catalog: Catalog): Normalized {
  return create(manifest, catalog, true);
}

function create(manifest: JsonMap, catalog: Catalog, skipsValueChecks = false): Normalized {
  const sent = withoutBookkeeping(manifest);
  const asWritten = { object: sent, errors: [], dropped: [], caveats: [] };
  const identity = identityOf(sent);
  const notServed = catalog.whyNotServed(identity);
  const resource = catalog.find(identity);
  if (notServed || !resource) return { ...asWritten, errors: notServed ? [notServed] : [] };

  const scoped = resource.namespaced ? sent : withAt(sent, ['metadata', 'namespace'], undefined);
  const { object, problems, unknown } = decode(scoped, resource, 'request');
  if (problems.length) return { ...asWritten, errors: problems.map(noticeOf) };

  const outcome = store(object, scoped, {
    catalog,
    resource,
    live: undefined,
    subresource: undefined,
    now: '',
    skipsExpressions: true,
    skipsValueChecks,
  });
  const stored = withoutBookkeeping(outcome.status === 'stored' ? outcome.object : (outcome.attempted ?? object));
  return {
    object: resource.hasStatus && !rulesFor(resource).createsStatus ? omit(stored, 'status') : stored,
    errors: outcome.status === 'invalid' ? outcome.errors : [],
    dropped: [...unknown, ...(outcome.status === 'stored' ? outcome.dropped : [])],
    caveats: outcome.caveats,
  };
}
