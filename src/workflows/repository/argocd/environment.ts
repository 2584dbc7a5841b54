// What the tools know about the source that they render.
import { type Manifest, identityOf } from '../../../model/object/identity.ts';
import { type JsonMap, stringAt } from '../../../model/object/value.ts';
import type { ServedApis } from '../tools/capabilities.ts';
import type { Tree } from '../tree.ts';

export interface Source {
  readonly application: Manifest;
  /** The entry of `spec.sources`, or `spec.source`. */
  readonly stated: JsonMap;
  readonly tree: Tree;
  readonly path: string;
  /** argocd-cm, if it is known. */
  readonly config: Manifest | undefined;
  /** The repository of the source with `ref: NAME`. */
  readonly openRef: (name: string) => Promise<Tree> | undefined;
  readonly served?: ServedApis;
  /** Whether to leave a chart unrendered that needs others from elsewhere. */
  readonly defers?: boolean;
}

/** Replaces the variables of Argo CD's build environment in a text. */
export type Expand = (text: string) => string;

/** An Application outside Argo CD's own namespace goes by `NAMESPACE_NAME`. */
export function instanceName({ application, config }: Source): string {
  const { namespace, name } = identityOf(application.object);
  const home = identityOf(config?.object ?? {}).namespace;
  return home && namespace && namespace !== home ? `${namespace}_${name}` : name;
}

/** Any other variable becomes empty, as in Argo CD. None comes from this machine. */
export function expander(source: Source): Expand {
  const { application, stated, tree } = source;
  const variables = new Map([
    ['$', '$'],
    ['ARGOCD_APP_NAME', instanceName(source)],
    ['ARGOCD_APP_NAMESPACE', stringAt(application.object, 'spec', 'destination', 'namespace')],
    ['ARGOCD_APP_PROJECT_NAME', stringAt(application.object, 'spec', 'project')],
    ['ARGOCD_APP_REVISION', tree.revision],
    ['ARGOCD_APP_REVISION_SHORT', tree.revision.slice(0, 7)],
    ['ARGOCD_APP_REVISION_SHORT_8', tree.revision.slice(0, 8)],
    ['ARGOCD_APP_SOURCE_REPO_URL', stringAt(stated, 'repoURL')],
    ['ARGOCD_APP_SOURCE_PATH', stringAt(stated, 'path')],
    ['ARGOCD_APP_SOURCE_TARGET_REVISION', stringAt(stated, 'targetRevision')],
  ]);
  return (text) =>
    text.replace(
      /\$(?:\{([^}$]*)\}|([-*#$@!?\d]|\w+))/g,
      (_, braced?: string, bare?: string) => variables.get(braced ?? bare ?? '') ?? '',
    );
}
