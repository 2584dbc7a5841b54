// Forward proxies for one test. Whatever they are asked for, they only ever connect to the test's own server.
import { once } from 'node:events';
import { createServer as createHttpServer } from 'node:http';
import { createServer as createHttpsServer } from 'node:https';
import { connect, createServer } from 'node:net';
import type { Duplex } from 'node:stream';
import type { Certificate } from './certificates.ts';
import { listen } from './fault-proxy.ts';

function join(client: Duplex, serverUrl: string) {
  const server = connect(Number(new URL(serverUrl).port), '127.0.0.1');
  server.on('error', () => client.destroy());
  client.on('error', () => {}).on('close', () => server.destroy());
  client.pipe(server).pipe(client);
}

/** An HTTP proxy, or with a certificate an HTTPS one, that wants the login `user:password`. */
export async function startConnectProxy(serverUrl: string, login: string, certificate?: Certificate) {
  const asked: string[] = [];
  const proxy = certificate ? createHttpsServer({ cert: certificate.cert, key: certificate.key }) : createHttpServer();
  proxy.on('connect', ({ url = '', headers }, client: Duplex) => {
    if (headers['proxy-authorization'] !== `Basic ${btoa(login)}`) return void client.end('HTTP/1.1 407 No\r\n\r\n');
    asked.push(url);
    client.write('HTTP/1.1 200 OK\r\n\r\n');
    join(client, serverUrl);
  });
  return { host: (await listen(proxy)).host, asked };
}

/** A SOCKS5 proxy that wants the login `user:password`, and an IPv4 address to connect to. */
export async function startSocksProxy(serverUrl: string, login: string) {
  const asked: string[] = [];
  async function serve(client: Duplex) {
    const next = async () => ((await once(client, 'data')) as [Buffer])[0];
    if (!(await next()).subarray(2).includes(2)) return void client.end(Buffer.from([5, 0xff]));
    client.write(Buffer.from([5, 2]));
    const given = await next();
    const userEnd = 2 + given.readUInt8(1);
    const accepted = `${given.toString('utf8', 2, userEnd)}:${given.toString('utf8', userEnd + 1)}` === login;
    if (!accepted) return void client.end(Buffer.from([1, 1]));
    client.write(Buffer.from([1, 0]));
    const wanted = await next();
    asked.push(`${wanted.subarray(4, 8).join('.')}:${wanted.readUInt16BE(8)}`);
    client.write(Buffer.from([5, 0, 0, 1, 0, 0, 0, 0, 0, 0]));
    join(client, serverUrl);
  }
  const { host } = await listen(createServer((client) => void serve(client).catch(() => client.destroy())));
  return { host, asked };
}
