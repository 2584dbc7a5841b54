// One piece of work as the fragment of a link, which a browser sends to no server: JSON, deflated, in base64url.
import * as v from 'valibot';
import { FieldwiseError } from '../model/errors/errors.ts';
import { type Work, WORK } from './state.ts';

const PREFIX = '#v1.';
const MAX_KIB = 256;
const MAX_BYTES = MAX_KIB * 1024;
const MAX_REQUESTS = 100;

function tooLarge(): FieldwiseError {
  return new FieldwiseError('TOO_LARGE', `a link holds at most ${MAX_REQUESTS} requests and ${MAX_KIB} KiB of text`, {
    hint: 'Make one with fewer or smaller manifests.',
  });
}

/** What was undone is left out, since whoever shares the page does not see it. */
export async function fragmentOf(work: Work): Promise<string> {
  const json = new Blob([JSON.stringify({ ...work, undone: [] })]);
  if (json.size > MAX_BYTES || work.sent.length > MAX_REQUESTS) throw tooLarge();
  const deflated = await new Response(json.stream().pipeThrough(new CompressionStream('deflate'))).arrayBuffer();
  const base64 = btoa(Array.from(new Uint8Array(deflated), (byte) => String.fromCharCode(byte)).join(''));
  return PREFIX + base64.replaceAll('+', '-').replaceAll('/', '_').replaceAll('=', '');
}

/** The work in a link, whatever its host and port. */
export async function workIn(link: string): Promise<Work> {
  if (link.length > 2 * MAX_BYTES) throw tooLarge();
  try {
    const base64 = (link.split(PREFIX)[1] ?? '').replaceAll('-', '+').replaceAll('_', '/');
    const deflated = new Blob([Uint8Array.from(atob(base64), (letter) => letter.charCodeAt(0))]);
    const work = v.parse(WORK, JSON.parse(await inflate(deflated)));
    if (work.sent.length > MAX_REQUESTS) throw tooLarge();
    return { ...work, undone: [] };
  } catch (cause) {
    if (cause instanceof FieldwiseError) throw cause;
    const hint = 'Check that all of it was copied.';
    throw new FieldwiseError('USAGE', "this link is not a playground's, or is cut short", { hint, cause });
  }
}

/** Stops at the limit, since a short link can inflate to a thousand times its size. */
async function inflate(deflated: Blob): Promise<string> {
  const reader = deflated.stream().pipeThrough(new DecompressionStream('deflate')).getReader();
  const chunks: BlobPart[] = [];
  let size = 0;
  for (let read = await reader.read(); !read.done; read = await reader.read()) {
    size += read.value.length;
    if (size > MAX_BYTES) throw tooLarge();
    chunks.push(read.value);
  }
  return new Blob(chunks).text();
}
