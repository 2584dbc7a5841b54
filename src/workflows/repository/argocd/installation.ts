// Argo CD's own objects: argocd-cm and the Secrets that register clusters.
import { orElse } from '../../../model/errors/errors.ts';
import { type Manifest, identityOf } from '../../../model/object/identity.ts';
import { type JsonMap, at, mapAt, stringAt } from '../../../model/object/value.ts';
import { parseManifests } from '../../../model/yaml/manifests.ts';
import type { AppContext, ClusterObjects } from '../app.ts';
import { dataOf } from '../flux/data.ts';
import { printableUrl } from '../remotes.ts';
import { type Folder, type TreeFile, filesBelow, textOfFile } from '../tree.ts';

export const LOCAL_CLUSTER = { name: 'in-cluster', server: 'https://kubernetes.default.svc' };
const SECRET_TYPE = 'argocd.argoproj.io/secret-type';

interface InFile {
  readonly manifest: Manifest;
  readonly file: TreeFile;
}

export function isConfig({ object }: Manifest): boolean {
  return object['kind'] === 'ConfigMap' && identityOf(object).name === 'argocd-cm';
}

function isClusterSecret({ object }: Manifest): boolean {
  return object['kind'] === 'Secret' && at(object, 'metadata', 'labels', SECRET_TYPE) === 'cluster';
}

/** The argocd-cm that an app renders, or else the only one in the repository's files. */
export async function findConfig(context: AppContext): Promise<Manifest | undefined> {
  const [rendered] = context.objects.list('ConfigMap', isConfig);
  if (rendered) return rendered;
  const [only, second] = (await inFiles(context.tree.root)).filter(({ manifest }) => isConfig(manifest));
  if (!only || second) return undefined;
  context.use(only.file);
  return only.manifest;
}

/** The cluster Secrets that apps render, or else those in the repository's files. */
export async function findClusterSecrets(context: AppContext): Promise<readonly Manifest[]> {
  const rendered = context.objects.list('Secret', isClusterSecret);
  if (rendered.length) return rendered;
  const found = (await inFiles(context.tree.root)).filter(({ manifest }) => isClusterSecret(manifest));
  for (const { file } of found) context.use(file);
  return found.map(({ manifest }) => manifest);
}

/** The cluster that an Application deploys to, by its name if that is known. Empty for Argo CD's own. */
export function destinationOf(application: JsonMap, objects: ClusterObjects): string {
  const destination = mapAt(application, 'spec', 'destination');
  const bare = (url = ''): string => url.replace(/\/$/, '');
  const [name, server] = [stringAt(destination, 'name'), bare(stringAt(destination, 'server'))];
  const known = objects
    .list('Secret', isClusterSecret)
    .map(dataOf)
    .find((data) => (server ? bare(data.get('server')) === server : data.get('name') === name));
  if ((server || bare(known?.get('server'))) === LOCAL_CLUSTER.server || (!known && name === LOCAL_CLUSTER.name))
    return '';
  return (known?.get('name') || name || printableUrl(server).replace(/^\w+:\/\//, '')).replace(/[^\w.-]+/g, '-');
}

const scanned = new WeakMap<Folder, Promise<InFile[]>>();

/** Argo CD is often installed by hand, from files that no app renders. */
function inFiles(root: Folder): Promise<InFile[]> {
  const read = async ([path, file]: [string, TreeFile]): Promise<InFile[]> => {
    if (!/\.ya?ml$/.test(path) || /(?:^|\/)templates\//.test(path)) return [];
    try {
      const text = await textOfFile(file);
      if (!text.includes('argocd-cm') && !text.includes(SECRET_TYPE)) return [];
      return parseManifests(text, file.name).map((manifest) => ({ manifest, file }));
    } catch (error) {
      return orElse([])(error);
    }
  };
  const scan = async (): Promise<InFile[]> =>
    (await Promise.all([...filesBelow(root, '', { links: false })].map(read))).flat();
  if (!scanned.has(root)) scanned.set(root, scan());
  return scanned.get(root) as Promise<InFile[]>;
}
