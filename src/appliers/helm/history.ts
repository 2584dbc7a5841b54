import type { LiveState } from '../../cluster/live-state.ts';
import { allowHint, gapCaveats, isAllowed } from '../../cluster/unreadable.ts';
import { type Notice, FieldwiseError } from '../../model/errors/errors.ts';
import { compareText } from '../../model/text/text-order.ts';
import type { Access } from './commands.ts';
import {
  type ReleaseRecord,
  type EncodedRecord,
  type Storage,
  type Unpack,
  RELEASE_NAME,
  decodeRecord,
  encodedRecord,
} from './record.ts';

/** Where to look for release records. */
export interface Store {
  readonly live: LiveState;
  readonly unpack: Unpack;
  /** Both kinds are read when it is left out. */
  readonly storage?: Storage;
  readonly access?: Access;
}

interface ReleaseQuery {
  /** All namespaces when left out. */
  readonly namespace?: string;
  readonly name?: string;
  /** Keeps the manifests of superseded revisions too. Otherwise a fleet's would all be in memory at once. */
  readonly keepOld?: boolean;
}

/** One release's records, from the oldest to the latest. It is never empty. */
export type History = readonly ReleaseRecord[];

interface Releases {
  /** Sorted by namespace and name. Of two releases with one name, the one stored in Secrets comes first. */
  readonly histories: readonly History[];
  readonly caveats: readonly Notice[];
}

export async function readReleases(store: Store, query: ReleaseQuery): Promise<Releases> {
  if (query.name !== undefined && !RELEASE_NAME.test(query.name)) {
    throw new FieldwiseError('USAGE', 'that cannot be the name of a release', {
      hint: 'A name has at most 53 lower-case letters, digits, dashes and dots. It comes before the chart.',
    });
  }
  const kinds: readonly Storage[] = store.storage ? [store.storage] : ['Secret', 'ConfigMap'];
  const answers = await Promise.all(kinds.map((kind) => readKind(store, kind, query)));
  const histories = answers.flatMap((one) => (Array.isArray(one) ? one : []));
  // A release in Secrets takes precedence over one in ConfigMaps, so the ConfigMaps then need not be readable.
  const isFoundInSecrets =
    query.name !== undefined && query.namespace && Array.isArray(answers[0]) && answers[0].length > 0;
  const gaps = kinds.flatMap((kind, index) => {
    const answer = answers[index];
    return answer instanceof FieldwiseError && !isFoundInSecrets
      ? { kind, code: answer.code, message: answer.message, hint: answer.hint }
      : [];
  });
  const open = gaps.filter(({ kind }) => !isAllowed(store.live, kind));
  if (open[0] && (query.name !== undefined || !histories.length)) {
    const { code, message, hint } = open[0];
    throw new FieldwiseError(code, message, { hint: `${hint}\n${allowHint(open)}` });
  }
  const caveats = gapCaveats(store.live, gaps);
  const rank = ([one]: History): string => `${one?.storageNamespace}\0${one?.release}`;
  const order = (left: History, right: History): number => compareText(rank(left), rank(right));
  return { histories: histories.sort(order), caveats };
}

async function readKind(store: Store, kind: Storage, query: ReleaseQuery): Promise<History[] | FieldwiseError> {
  const { live, unpack, access } = store;
  const { namespace, name, keepOld } = query;
  const labelSelector = name ? `owner=helm,name=${name}` : 'owner=helm';
  const releases = new Map<string, { latest: EncodedRecord; readonly older: ReleaseRecord[] }>();
  const add = (record: EncodedRecord): void => {
    const key = `${record.storageNamespace}/${record.release}`;
    const release = releases.get(key);
    if (!release) return void releases.set(key, { latest: record, older: [] });
    const [older, latest] =
      byRevision(record, release.latest) < 0 ? [record, release.latest] : [release.latest, record];
    release.latest = latest;
    release.older.push(decodeRecord(older, unpack, !keepOld && older.status === 'superseded'));
  };
  try {
    for await (const page of readingAhead(
      live.list({ apiVersion: 'v1', kind, namespace, labelSelector, whole: true }),
    )) {
      page.flatMap((object) => encodedRecord(object, access) ?? []).forEach(add);
    }
  } catch (error) {
    if (!(error instanceof FieldwiseError)) throw error;
    if (error.code === 'OUT_OF_SCOPE') return error;
    if (error.code === 'CLUSTER_FORBIDDEN') return forbidden(kind, namespace);
    throw error;
  }
  return [...releases.values()].map(({ latest, older }) => [...older.sort(byRevision), decodeRecord(latest, unpack)]);
}

const byRevision = (left: { revision: number }, right: { revision: number }): number => left.revision - right.revision;

/** Requests the next page before it yields the current one, so that the server works while we decode. */
async function* readingAhead<T>(pages: AsyncIterable<T>): AsyncGenerator<T> {
  const iterator = pages[Symbol.asyncIterator]();
  for (let step = await iterator.next(); !step.done;) {
    const next = iterator.next();
    // Decoding blocks the event loop, so let the request go out first. The `await` below throws any error.
    await Promise.race([next.catch(() => {}), new Promise((resolve) => setTimeout(resolve))]);
    yield step.value;
    step = await next;
  }
}

function forbidden(kind: Storage, namespace: string | undefined): FieldwiseError {
  const where = namespace ? `in ${namespace}` : 'across all namespaces';
  return new FieldwiseError(
    'CLUSTER_FORBIDDEN',
    `you may not list ${kind}s ${where}, where Helm ${kind === 'Secret' ? 'keeps its' : 'may keep'} releases`,
    {
      hint:
        `Ask for the right to list ${kind.toLowerCase()}s${kind === 'Secret' ? ', which the built-in view role lacks' : ''}` +
        `${namespace ? '' : ', or name one namespace with -n'}. Or have somebody who has it save the records and ` +
        'the objects, and pass that file as --live.',
    },
  );
}
