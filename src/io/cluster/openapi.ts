import { createHash, randomUUID } from 'node:crypto';
import { mkdir, readFile, readdir, rename, rm, stat, writeFile } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { formatJson } from '../../model/object/json-text.ts';
import { type JsonMap, at, isMap, mapAt, stringAt } from '../../model/object/value.ts';
import { abridged } from '../../model/schema/openapi.ts';
import { explainResponse } from './answers.ts';
import { apiPath } from './discovery.ts';
import { type Transport, isStatus, parseResponse } from './transport.ts';

const CACHE_LIFE_MS = 30 * 86_400_000;

/** The server's list of OpenAPI v3 documents, by path. Empty when it publishes none. */
export async function readOpenApiIndex(transport: Transport): Promise<JsonMap> {
  const response = await transport.send({ path: ['openapi', 'v3'] });
  if (response.code === 200 && isMap(at(response.body, 'paths'))) return mapAt(response.body, 'paths');
  if (response.code === 404 && isStatus(response.body)) return {};
  throw explainResponse(transport, response, "list the cluster's schemas");
}

/** The schemas of an apiVersion's OpenAPI v3 document, from the cache if it is there; undefined if the index has none. */
export async function readOpenApi(
  transport: Transport,
  index: JsonMap,
  apiVersion: string,
  cacheDir: string,
): Promise<JsonMap | undefined> {
  const entry = at(index, apiPath(apiVersion).join('/'));
  if (entry === undefined) return undefined;
  const hash = /[?&]hash=([0-9A-F]{128})(&|$)/.exec(stringAt(entry, 'serverRelativeURL'))?.[1];
  const file = join(cacheDir, `${hash}.json`);
  const cached = hash && (await readFile(file, 'utf8').catch(() => undefined));
  // Its first line is a checksum, which finds damage.
  const kept = cached?.slice(cached.indexOf('\n') + 1);
  if (kept && cached?.startsWith(hashOf(hash + kept))) return parseResponse(kept);

  // Asked for by a hash that has just gone out of date, the server would redirect.
  const response = await transport.send({ path: ['openapi', 'v3', ...apiPath(apiVersion)] });
  if (response.code !== 200 || !stringAt(response.body, 'openapi')) {
    throw explainResponse(transport, response, `read the schemas of ${apiVersion}`);
  }
  const schemas = abridged(response.body ?? {});
  const text = formatJson(schemas);
  // The server's hash is that of the content. Checking it lets clusters share files safely.
  if (hashOf(response.text) === hash) await store(file, `${hashOf(hash + text)}\n${text}`);
  return schemas;
}

function hashOf(text: string): string {
  return createHash('sha512').update(text).digest('hex').toUpperCase();
}

/** A cache that cannot be written only costs time, so no failure is reported. */
async function store(file: string, text: string): Promise<void> {
  const draft = `${file}.${randomUUID()}`;
  try {
    await mkdir(dirname(file), { recursive: true, mode: 0o700 });
    await writeFile(draft, text);
    await rename(draft, file);
    await prune(dirname(file));
  } catch {
    await rm(draft, { force: true }).catch(() => {});
  }
}

/** Each upgrade of a cluster or a CRD leaves documents that nobody asks for again. One still in use is fetched anew. */
async function prune(cacheDir: string): Promise<void> {
  const files = (await readdir(cacheDir)).filter((name) => /^[0-9A-F]{128}\.json/.test(name));
  for (const file of files.map((name) => join(cacheDir, name)))
    if ((await stat(file)).mtimeMs < Date.now() - CACHE_LIFE_MS) await rm(file);
}
