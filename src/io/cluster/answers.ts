import type { Code } from '../../model/errors/codes.ts';
import { FieldwiseError } from '../../model/errors/errors.ts';
import { type JsonMap, stringAt } from '../../model/object/value.ts';
import { badResponse } from './faults.ts';
import { type Request, type Response, type Transport, isStatus } from './transport.ts';

/** The body of a request that has to succeed. `action` completes "cannot …"; `fits` tells it from a proxy's page. */
export async function demand(
  transport: Transport,
  request: Request,
  action: string,
  fits: (body: JsonMap) => boolean,
): Promise<JsonMap> {
  const response = await transport.send(request);
  if (response.code < 300 && response.body && fits(response.body)) return response.body;
  throw explainResponse(transport, response, action);
}

/** Why a response is not the one that was hoped for. It never quotes a body that is not the API server's. */
export function explainResponse({ server }: Transport, { code, body }: Response, action: string): FieldwiseError {
  const error = (name: Code, reason: string, hint: string): FieldwiseError =>
    new FieldwiseError(name, `cannot ${action}: ${reason}`, { hint });
  if (code === 429) return error('CLUSTER_BUSY', 'the cluster is turning requests away (HTTP 429)', 'Try again later.');
  const webhook = /failed calling webhook "([\w.-]+)"/.exec(stringAt(body, 'message'))?.[1];
  if (code >= 500 && webhook)
    return error('CLUSTER_FAILED', `the webhook ${webhook} does not answer`, 'Check that it is running.');
  // The server's account of a failure in storage or conversion may quote the object.
  if (code >= 500)
    return error('CLUSTER_FAILED', `the cluster failed (HTTP ${code})`, 'Try again, or check its health.');
  if (code >= 300 && code < 400) {
    return badResponse(server, `redirected the request to ${action} (HTTP ${code}), and redirects are never followed`);
  }
  if (!isStatus(body)) {
    return badResponse(server, `did not answer the request to ${action} as an API server does (HTTP ${code})`);
  }
  const message = stringAt(body, 'message') || `HTTP ${code}`;
  if (code === 403) return error('CLUSTER_FORBIDDEN', message, 'Ask for that right, or choose another --context.');
  if (code === 404)
    return error('CLUSTER_NOT_SERVED', message, 'See what the cluster serves with: kubectl api-resources');
  return error(
    'CLUSTER_REFUSED',
    message,
    code === 400 ? 'Check the names and selectors that you gave.' : 'Try again.',
  );
}
