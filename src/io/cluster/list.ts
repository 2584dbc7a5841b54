import { FieldwiseError } from '../../model/errors/errors.ts';
import { type JsonMap, isMap, listAt, stringAt } from '../../model/object/value.ts';
import { explainResponse } from './answers.ts';
import type { Resource } from './discovery.ts';
import { collectionPath, isImpossibleName } from './objects.ts';
import { type Transport, isStatus } from './transport.ts';

export interface ListOptions {
  /** All namespaces when left out. */
  readonly namespace?: string;
  readonly labelSelector?: string;
  /** Asks for each object's metadata alone, managedFields included. */
  readonly metadataOnly?: boolean;
  readonly pageSize?: number;
}

const METADATA_ONLY = 'application/json;as=PartialObjectMetadataList;g=meta.k8s.io;v=v1,application/json';
const MAX_RESTARTS = 3;

/** The objects of a resource, a page at a time. Each comes once, with its apiVersion and kind. No page is empty. */
export async function* listObjects(
  transport: Transport,
  resource: Resource,
  { namespace = '', labelSelector, metadataOnly, pageSize = 500 }: ListOptions = {},
): AsyncGenerator<readonly JsonMap[]> {
  const { apiVersion, kind, plural, namespaced } = resource;
  const scoped = namespaced && namespace !== '';
  if (scoped && isImpossibleName(namespace)) {
    throw new FieldwiseError('INVALID_NAMESPACE', `"${namespace}" cannot be the name of a namespace`, {
      hint: 'Check -n.',
    });
  }
  const seen = new Set<string>();
  const isNew = (item: JsonMap): boolean => {
    const key = `${stringAt(item, 'metadata', 'namespace')}/${stringAt(item, 'metadata', 'name')}`;
    return !seen.has(key) && Boolean(seen.add(key));
  };
  let [token, restarts] = ['', 0];
  for (;;) {
    const response = await transport.send({
      path: collectionPath(resource, namespace),
      query: { labelSelector, limit: String(pageSize), continue: token },
      accept: metadataOnly ? METADATA_ONLY : undefined,
    });
    const { code, body } = response;
    const expired = code === 410 && token !== '' && isStatus(body);
    // With an expiry the server usually offers a token that goes on from the same key. Without one, start over.
    const sent = token;
    token = stringAt(body, 'metadata', 'continue');
    if (expired && restarts++ < MAX_RESTARTS) continue;
    // A CRD may call its list kind anything. A cache that ignores the query would give the same page for ever.
    if (code !== 200 || !body || !stringAt(body, 'kind') || !('items' in body) || (token && token === sent)) {
      throw explainResponse(transport, response, `list ${plural}${scoped ? ` in ${namespace}` : ''}`);
    }
    const items = listAt(body, 'items').filter(isMap).filter(isNew);
    if (items.length) {
      restarts = 0;
      yield items.map((item) => ({
        apiVersion,
        kind,
        ...(metadataOnly ? { metadata: item['metadata'] ?? {} } : item),
      }));
    }
    if (!token) return;
  }
}
