// The ways out of a conflict, taken with the manifest as it now stands in the editor.
import { FieldwiseError } from '../model/errors/errors.ts';
import type { JsonMap } from '../model/object/value.ts';
import { manifestFor } from '../workflows/plan/explain/ways-out.ts';
import { type PlannedObject, type Way, WAYS } from '../workflows/plan/result.ts';
import { editText } from '../workflows/rewrite/edit-text.ts';
import { commentsIn } from '../workflows/rewrite/edit-yaml.ts';
import { type Cluster, clusterStateOf, send } from './cluster.ts';
import { type Request, FILE, manifestsOf } from './request.ts';

/** The ways out that settle the conflicts of all these objects. */
export function openWays(results: readonly PlannedObject[]): Way[] {
  const tried = results.flatMap(({ waysOut = [] }) => waysOut);
  return WAYS.filter((way) => tried.length && tried.every((one) => one.way !== way || one.outcome === 'accepted'));
}

/** The draft, changed to take a way out. It may have been edited since it was sent, so its conflicts are found anew. */
export async function takeWay(way: Way, draft: Request, cluster: Cluster): Promise<Request> {
  if (way === 'force') return { ...draft, force: draft.method === 'server-side' };
  const unforced = { ...draft, force: false };
  const { results } = (await send(cluster, unforced)).last;
  const objects = manifestsOf(draft).map(({ object }) => object);
  const { catalog } = await clusterStateOf(cluster).schemasFor(objects);
  return withObjects(
    unforced,
    objects.map((object, index) => manifestFor(way, object, results[index]?.conflicts ?? [], catalog)),
  );
}

/** Edits the manifest's text until it holds these objects. The comment of a field that is removed moves to the top. */
function withObjects(request: Request, objects: readonly JsonMap[]): Request {
  const { manifest } = request;
  const edits = manifestsOf(request).map((before, index) => ({ before, after: objects[index] }));
  try {
    return { ...request, manifest: editText(manifest, FILE, edits) ?? '' };
  } catch (error) {
    if (!(error instanceof FieldwiseError)) throw error;
    const { source } = error;
    const comment = commentsIn(manifest).find(
      ({ offset }) => manifest.slice(0, offset).split('\n').length === source?.line,
    );
    if (!comment) {
      const hint = 'Change the fields in conflict by hand, and press Send.';
      throw new FieldwiseError('CANNOT_EDIT', 'this object cannot be edited without losing its comments', {
        source,
        hint,
      });
    }
    const rest = manifest.slice(0, comment.offset).trimEnd() + manifest.slice(comment.offset + comment.text.length);
    return withObjects({ ...request, manifest: `${comment.text}\n${rest}` }, objects);
  }
}
