import { once } from 'node:events';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { FieldwiseError } from '../../model/errors/errors.ts';
import { errorCode } from './errors.ts';

/** Serves just these files, by their paths, on loopback, and gives the address. */
export async function serveFiles(
  port: number,
  routes: Readonly<Record<string, { readonly file: Buffer; readonly type: string }>>,
): Promise<string> {
  const files = new Map(Object.entries(routes));
  const server = createServer(({ method, url = '' }, response) => {
    const found = method === 'GET' || method === 'HEAD' ? files.get(url.replace(/\?.*/s, '')) : undefined;
    if (!found) return void response.writeHead(404).end();
    response.writeHead(200, { 'content-type': `${found.type}; charset=utf-8`, 'x-content-type-options': 'nosniff' });
    response.end(found.file);
  });
  try {
    await once(server.listen(port, '127.0.0.1'), 'listening');
  } catch (cause) {
    const hint = 'Choose another port, or leave out --port to get a free one.';
    throw new FieldwiseError('CANNOT_LISTEN', `cannot listen on port ${port} (${errorCode(cause)})`, { hint, cause });
  }
  return `http://127.0.0.1:${(server.address() as AddressInfo).port}/`;
}
