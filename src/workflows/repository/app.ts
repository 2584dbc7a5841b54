import type { Rendering } from '../../appliers/helm/rendering.ts';
import type { FieldwiseError, Notice } from '../../model/errors/errors.ts';
import { groupBy } from '../../model/object/group-by.ts';
import type { Identity, Manifest } from '../../model/object/identity.ts';
import { type Json, type JsonMap, listAt, stringAt } from '../../model/object/value.ts';
import type { RenderContext, Repository, RepositoryOptions } from './host.ts';
import type { ServedApis } from './tools/capabilities.ts';
import { type Folder, type Tree, isWithin } from './tree.ts';

export interface AppName {
  /**
   * The path of its cluster's entry point, from the root of the repository; `.` for the root. An app that is deployed
   * from there to another cluster has `PATH@DESTINATION`.
   */
  readonly cluster: string;
  /** The kind of its definition, or else `Overlay`, `Chart` or `Directory`. */
  readonly kind: string;
  readonly namespace: string;
  readonly name: string;
}

/** A field that came out differently in two renders of the same chart and values. */
export interface VaryingField {
  /** One of the app's `manifests`. If its name varies, two renders of it cannot be paired by name. */
  readonly manifest: Manifest;
  /** Keys and list indexes. */
  readonly path: readonly (string | number)[];
  /** Its value in the other render. */
  readonly other?: Json;
}

/** A manifest that says itself which of its values the render could not know. */
export interface RenderedManifest extends Manifest {
  readonly varying?: readonly Omit<VaryingField, 'manifest'>[];
  /** Those of its app. */
  readonly standIns?: readonly string[];
}

export function withUnknowns(
  manifests: readonly Manifest[],
  { varying = [], standIns = [] }: Pick<Output, 'varying' | 'standIns'>,
): RenderedManifest[] {
  return manifests.map((manifest) => {
    const own = varying.filter((one) => one.manifest === manifest);
    return own.length || standIns.length ? { ...manifest, varying: own, standIns } : manifest;
  });
}

/** What an app's render gives. */
export interface Output {
  readonly manifests: readonly Manifest[];
  readonly error?: FieldwiseError;
  /** The namespace of the objects that state none. */
  readonly defaultNamespace?: string;
  /** For what Helm installs: the same manifests, by their role. */
  readonly release?: { readonly name: string; readonly namespace: string; readonly rendering: Rendering };
  /** Set for what Helm has rendered, but does not install. */
  readonly hasChart?: boolean;
  /** The controller's own settings, such as argocd-cm, if the repository has them. */
  readonly config?: Manifest;
  readonly varying?: readonly VaryingField[];
  /** Texts in the manifests that stand for unknown values. A refusal of a field that holds one proves nothing. */
  readonly standIns?: readonly string[];
  /** What the stand-ins for encrypted values stand for. */
  readonly ciphertexts?: ReadonlyMap<string, string>;
  /** The required entries of `substituteFrom` that no app renders. */
  readonly missingSources?: readonly Identity[];
  /** At an entry point: the definitions that an operator makes from its objects. */
  readonly implied?: readonly Manifest[];
  /** What its charts asked about the cluster's APIs. */
  readonly questions?: readonly string[];
}

export interface App extends AppName, Output {
  /** `unknown` has an `error`, and `deferred` is a chart that was not asked for. Neither has manifests. */
  readonly status: 'rendered' | 'unknown' | 'deferred';
  /** The controller's object, as its parent rendered it. An entry point that is an app itself has none. */
  readonly definition?: Manifest;
  /** The path of the definition's file, if that is in the repository. */
  readonly definedIn?: string;
  readonly parent?: App;
  /** Set if an app below it defines it again. Each app of the cycle is rendered once. */
  readonly cycle?: FieldwiseError;
  /** The entry point that defines it, if that holds only definitions and so is no app. */
  readonly entry?: App;
  /**
   * The repository's files that it read, with their ids: its sources, and the files of its definition and of the
   * objects that it looked up. A patch to one of those objects is an input of the app that renders that object.
   */
  readonly inputs: ReadonlyMap<string, string>;
  /** Without a parent: what its entry point read. Those files reach it by changing its definition, or not at all. */
  readonly entryInputs?: ReadonlyMap<string, string>;
  /** Covers its definition, its inputs and the objects that it looked up. Being deferred does not change it. */
  readonly fingerprint: Json;
  readonly caveats: readonly Notice[];
}

/** Whether an app has read a file, itself or through its entry point. */
export function hasRead({ inputs, entryInputs }: App, path: string): boolean {
  return inputs.has(path) || !!entryInputs?.has(path);
}

/** The same for any file in a folder. */
export function hasReadIn({ inputs, entryInputs }: App, folder: string): boolean {
  return [inputs, entryInputs].some((files) => [...(files?.keys() ?? [])].some((file) => isWithin(file, folder)));
}

/** Returns a lookup of the apps that `hasRead` a file. */
export function readersAmong(apps: readonly App[]): (path: string) => App[] {
  // Many apps share the inputs of one entry point.
  const byInputs = groupBy(
    apps.flatMap((app) => [app.inputs, app.entryInputs ?? []].flat().map((files) => ({ app, files }))),
    ({ files }) => files,
  );
  const byPath = groupBy(
    [...byInputs].flatMap(([files, readers]) => [...files.keys()].map((path) => ({ path, readers }))),
    ({ path }) => path,
  );
  return (path) => (byPath.get(path) ?? []).flatMap(({ readers }) => readers.map(({ app }) => app));
}

/** All the files that these apps and their entry points have read. */
export function filesRead(apps: readonly App[]): Set<string> {
  const lists = new Set(apps.flatMap(({ inputs, entryInputs }) => (entryInputs ? [entryInputs, inputs] : [inputs])));
  return new Set([...lists].flatMap((files) => [...files.keys()]));
}

/** Whether a text holds a stand-in for a value that the render of an app could not know. */
export function isStandIn(text: string, { standIns = [] }: Output): boolean {
  return standIns.some((one) => text.includes(one));
}

/** Equal for the same app in two trees. */
export function appKey({ cluster, kind, namespace, name }: AppName): string {
  return [cluster, kind, namespace, name].join('\0');
}

/** The apps in a Flux definition's `dependsOn`. */
export function dependenciesOf({ cluster, kind, namespace }: AppName, definition: Manifest | undefined): AppName[] {
  return listAt(definition?.object, 'spec', 'dependsOn').map((one) => ({
    cluster,
    kind: stringAt(one, 'kind') || kind,
    namespace: stringAt(one, 'namespace') || namespace,
    name: stringAt(one, 'name'),
  }));
}

export interface Picked {
  readonly manifest: Manifest;
}

/** The objects that a cluster's apps render. An app is rendered again when an answer that it got has changed. */
export interface ClusterObjects {
  /** `kind` is in kubectl's spelling, such as `GitRepository.source.toolkit.fluxcd.io`. */
  readonly find: (kind: string, namespace: string, name: string) => Manifest | undefined;
  readonly list: (kind: string, keeps?: (manifest: Manifest) => boolean) => readonly Manifest[];
  /** What a search picks. An app depends only on the `manifest` of that. A search runs once, if all pass the same function. */
  readonly pick: <T extends Picked>(search: (objects: ClusterObjects) => T | undefined) => T | undefined;
  /** Those whose CRD an app has, and those that an app without a chart uses. */
  readonly served: ServedApis;
}

export interface AppContext extends RenderContext {
  readonly tree: Tree;
  readonly repository: Repository;
  readonly objects: ClusterObjects;
  /** The path of the cluster's entry point. */
  readonly entry: string;
  /** The definitions at the cluster's entry point. They tell which source is the repository itself. */
  readonly roots: readonly Manifest[];
  /** If so, a kind whose `isChart` is set, or an app that would pull a chart, only reads its inputs, and returns undefined. */
  readonly defers: boolean;
}

/** A kind of controller object that defines an app. `kinds.ts` lists them. */
export interface AppKind {
  /** In kubectl's spelling. */
  readonly kind: string;
  /** The namespace of a definition that states none. */
  readonly defaultNamespace: string;
  /** Charts are rendered after all other apps, and only if they are asked for. */
  readonly isChart?: boolean;
  /** Whether its controller syncs apps that define each other. Those are still an error, but are rendered. */
  readonly syncsCycles?: boolean;
  /** The folders that a definition names, if they were in this repository. They are no entry points themselves. */
  readonly folders: (definition: JsonMap) => readonly string[];
  /** Whether it is the app that applies the file or folder at `path`, in which it stands itself. */
  readonly bootstraps?: (definition: JsonMap, path: string) => boolean;
  /** The name of the cluster that it deploys to. Empty for the one that holds the definition. */
  readonly destination?: (definition: JsonMap, objects: ClusterObjects) => string;
  /** Definitions among the manifests become its children. A `FieldwiseError` makes the app unknown. */
  readonly render: (definition: Manifest, context: AppContext) => Promise<Output | undefined>;
}

export type FolderKind = 'Overlay' | 'Chart' | 'Directory';

/** How a controller renders its source. Undefined leaves a folder to be rendered, or read, as for any client. */
export type ControllerBuild = (
  kind: FolderKind,
) => ((context: RenderContext, root: Folder, path: string, isOutsideGit?: boolean) => Promise<Output>) | undefined;

/** How to render a source of `diff` or `plan`. */
export interface SourceOptions extends Pick<RepositoryOptions, 'kubeVersion' | 'showSecrets'> {
  /** A chart's. */
  readonly namespace?: string;
  /** Whether kustomize keeps its default: a kustomization may read only the files below its own folder. */
  readonly ownFolderOnly?: boolean;
  readonly client?: string;
  readonly build?: ControllerBuild;
}
