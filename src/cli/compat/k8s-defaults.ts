// The stand-in for k8s-diff's k8s-defaults.
import { formatPath } from '../../fields/path.ts';
import { writeOutputDir } from '../../io/output-dir.ts';
import { FieldwiseError, type Notice } from '../../manifest/errors.ts';
import { manifestFiles } from '../../manifest/files.ts';
import { type Manifest, identityOf, label } from '../../manifest/identity.ts';
import { type JsonMap, mapAt, omit, withAt } from '../../manifest/value.ts';
import { type Engine, localEngine } from '../../ports/engine.ts';
import { describeNotice, describeSource } from '../../report/words.ts';
import { loadBundle } from '../../schema/bundle.ts';
import { createCatalog } from '../../schema/catalog.ts';
import { warn } from '../terminal.ts';
import { type DropIn, readInputDir } from './drop-in.ts';

/** What a server answers to a dry-run create of one object. */
type DryRunCreate = (object: JsonMap) => ReturnType<Engine['write']>;

const FLAGS = {
  'input-dir': { type: 'string', required: true, help: 'the folder to read' },
  'output-dir': { type: 'string', required: true, help: 'the folder to replace with the result' },
} as const;
const NAMESPACE = ['metadata', 'namespace'];

export const K8S_DEFAULTS: DropIn<typeof FLAGS> = {
  name: 'k8s-defaults',
  summary: 'Writes each object as an API server would create it, with its defaults filled in.',
  flags: FLAGS,
  errorsTo: 'stdout',
  async run(flags) {
    const inputs = await readInputDir(flags['input-dir']);
    const create = await modelledServer(inputs);
    const outputs: Manifest[] = [];
    for (const manifest of inputs) outputs.push({ ...manifest, object: await created(manifest, create) });
    writeOutputDir(flags['output-dir'], manifestFiles(outputs), { inputs });
  },
};

/** A server that holds nothing but the CRDs among the input. */
async function modelledServer(inputs: readonly Manifest[]): Promise<DryRunCreate> {
  const objects = inputs.map(({ object }) => object);
  const engine = localEngine(createCatalog(await loadBundle(undefined), objects));
  return (object) => engine.write({ verb: 'create', object, manager: 'k8s-defaults' }, undefined);
}

async function created({ object, source }: Manifest, create: DryRunCreate): Promise<JsonMap> {
  const identity = identityOf(object);
  const refuse = (why: string): never => {
    throw new FieldwiseError('REFUSED', `the server would refuse ${label(identity)}: ${why}`, { source });
  };
  if (!identity.kind || !identity.apiVersion) refuse('it needs both an apiVersion and a kind');
  const outcome = await create(identity.namespace ? object : withAt(object, NAMESPACE, 'default'));
  if (outcome.status === 'unknown')
    throw new FieldwiseError(outcome.reason.code, `${label(identity)}: ${describeNotice(outcome.reason)}`, { source });
  if (outcome.status !== 'stored')
    return refuse(outcome.status === 'invalid' ? outcome.errors.map(describeNotice).join('; ') : 'it conflicts');

  const note = (notice: Notice): void =>
    warn(`${describeSource(source)}: ${label(identity)}: ${describeNotice(notice)}`);
  outcome.caveats.forEach(note);
  for (const { path } of outcome.dropped)
    note({
      code: 'UNKNOWN_FIELD',
      field: formatPath(path),
      message: 'is not a field that the server knows, so it is dropped',
    });
  const metadata = omit(mapAt(outcome.object, 'metadata'), 'creationTimestamp', 'managedFields', 'uid');
  return { ...outcome.object, metadata: identity.namespace ? metadata : { ...metadata, namespace: '' } };
}
