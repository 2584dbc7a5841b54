// The stand-in for k8s-diff's k8s-defaults.
import { PLANNED_TIME } from '../../cluster/engine.ts';
import type { ClusterState } from '../../cluster/state.ts';
import { writeOutputDir } from '../../io/files/output-dir.ts';
import { type Outcome, untouched } from '../../model/apiserver/requests.ts';
import { loadEngines } from '../../model/apiserver/validation/custom/engines.ts';
import { write } from '../../model/apiserver/write.ts';
import {
  type Notice,
  FieldwiseError,
  describeNotice,
  describeNotices,
  describeSource,
} from '../../model/errors/errors.ts';
import { formatPath } from '../../model/fields/path.ts';
import { type Manifest, identityOf, label } from '../../model/object/identity.ts';
import { type JsonMap, mapAt, omit, withAt } from '../../model/object/value.ts';
import { loadBundle } from '../../model/schema/bundle.ts';
import { type Catalog, createCatalog } from '../../model/schema/catalog.ts';
import { NO_KIND } from '../../workflows/defaults/defaults.ts';
import { creatorFor } from '../../workflows/diff/on-server.ts';
import { asksServer, openCluster } from '../../workflows/options.ts';
import { ENCRYPTED, isEncrypted } from '../../workflows/rewrite/encrypted.ts';
import { outputFiles } from '../../workflows/rules/output-names.ts';
import { objectsOf } from '../../workflows/sources.ts';
import { withHost } from '../job.ts';
import { warn } from '../terminal.ts';
import { type DropIn, FOLDER_FLAGS, openFolders } from './drop-in.ts';

/** What a server answers to a dry-run create of one object. */
type DryRunCreate = (manifest: Manifest) => Outcome | Promise<Outcome>;

const AUTO = { engine: 'auto' } as const;
const NAMESPACE = ['metadata', 'namespace'];

export const K8S_DEFAULTS: DropIn<typeof FOLDER_FLAGS> = {
  name: 'k8s-defaults',
  summary: 'Writes each object as an API server would create it, with its defaults filled in.',
  flags: FOLDER_FLAGS,
  errorsTo: 'stdout',
  async run(flags) {
    const { inputs, read, output } = await openFolders(flags);
    await loadEngines(objectsOf(inputs));
    const outputs = await withHost({}, async (host) => {
      const server = (await asksServer(AUTO, host))
        ? await realServer(inputs, (await openCluster(AUTO, host)).clusterState)
        : modelledServer(createCatalog(await loadBundle(), objectsOf(inputs)));
      return createEach(inputs, server);
    });
    await writeOutputDir(output, outputFiles(outputs), read);
  },
};

/** A server that holds nothing but the catalog's CRDs. */
function modelledServer(catalog: Catalog): DryRunCreate {
  return ({ object }) =>
    write({ verb: 'create', object, manager: 'k8s-defaults' }, undefined, { catalog, now: PLANNED_TIME });
}

/** The current context's server, and the model for an object that it cannot be asked about. */
async function realServer(inputs: readonly Manifest[], clusterState: ClusterState): Promise<DryRunCreate> {
  const { catalog } = await clusterState.schemasFor(objectsOf(inputs));
  const [model, create] = [modelledServer(catalog), creatorFor(inputs, clusterState)];
  return async (manifest) => {
    const [modelled, answer] = await Promise.all([model(manifest), create(manifest)]);
    if (answer.status === 'unasked') return { ...modelled, caveats: [...modelled.caveats, answer.caveat] };
    if (answer.status === 'refused') return { status: 'invalid', errors: answer.errors, caveats: [] };
    const dropped = modelled.status === 'stored' ? modelled.dropped : [];
    return { status: 'stored', object: answer.object, dropped, caveats: answer.caveats };
  };
}

/** All are asked about at once, and then judged in order. */
async function createEach(inputs: readonly Manifest[], create: DryRunCreate): Promise<Manifest[]> {
  const one = async (manifest: Manifest): Promise<Outcome> => {
    const { object } = manifest;
    const { apiVersion, kind, namespace } = identityOf(object);
    if (isEncrypted(object)) return { ...untouched(object), caveats: [ENCRYPTED] };
    if (!kind || !apiVersion) return { status: 'invalid', errors: [NO_KIND], caveats: [] };
    return create({ ...manifest, object: namespace ? object : withAt(object, NAMESPACE, 'default') });
  };
  const outcomes = await Promise.all(inputs.map(one));
  return inputs.map((manifest, index) => ({ ...manifest, object: created(manifest, outcomes[index] as Outcome) }));
}

function created({ object, source }: Manifest, outcome: Outcome): JsonMap {
  const identity = identityOf(object);
  const refuse = (why: string): never => {
    throw new FieldwiseError('REFUSED', `the server would refuse ${label(identity)}: ${why}`, { source });
  };
  if (outcome.status !== 'stored')
    return refuse(outcome.status === 'invalid' ? describeNotices(outcome.errors) : 'it conflicts');

  const note = (notice: Notice): void =>
    warn(`${describeSource(source)}: ${label(identity)}: ${describeNotice(notice)}`);
  outcome.caveats.forEach(note);
  if (isEncrypted(object)) return object;
  for (const { path } of outcome.dropped)
    note({
      code: 'UNKNOWN_FIELD',
      field: formatPath(path),
      message: 'is not a field that the server knows, so it is dropped',
    });
  const metadata = omit(mapAt(outcome.object, 'metadata'), 'creationTimestamp', 'managedFields', 'uid');
  return { ...outcome.object, metadata: identity.namespace ? metadata : { ...metadata, namespace: '' } };
}
