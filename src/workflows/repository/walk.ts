// Follows rendered output from a cluster's entry point to all its apps. An app may need an object that another
// renders, in any order, so the walk goes in rounds: each renders the apps that are new, or whose lookups changed.
import { type Notice, FieldwiseError, describeSource } from '../../model/errors/errors.ts';
import { type Manifest, identityOf, label } from '../../model/object/identity.ts';
import { formatJson } from '../../model/object/json-text.ts';
import { equal, withAt } from '../../model/object/value.ts';
import {
  type App,
  type AppKind,
  type AppName,
  type ClusterObjects,
  type Output,
  appKey,
  dependenciesOf,
} from './app.ts';
import { type Attempt, type Surroundings, attempt } from './attempt.ts';
import { indexObjects } from './cluster-objects.ts';
import { type EntryFiles, entryKind, renderEntry } from './entries.ts';
import { instanceRoot } from './flux/instance.ts';
import { appKindOf } from './kinds.ts';

/** The last render of each app, by `appKey`. */
export type Attempts = Map<string, { readonly definition: Manifest; readonly attempt: Attempt }>;

export interface WalkOptions extends Omit<Surroundings, 'objects' | 'entry' | 'roots' | 'defers'> {
  /** Whether to render a chart. One that is not rendered is `deferred`. */
  readonly wantsChart: (app: AppName) => boolean;
  /** The changed files, and the folders above them. */
  readonly withChanges: ReadonlySet<string>;
  readonly reuse?: Attempts;
  readonly record?: Attempts;
  /** Wraps each render, for a count of the progress. */
  readonly track: <T>(task: Promise<T>) => Promise<T>;
}

interface Node {
  readonly name: AppName;
  readonly kind: AppKind;
  readonly definition: Manifest;
  readonly parent: Node | undefined;
  readonly caveats: Notice[];
  cycle?: FieldwiseError;
  /** The last render of this very definition. */
  readonly attempt: Attempt | undefined;
}

const MAX_ROUNDS = 100;
const MAX_APPS = 20_000;

/** The apps of the cluster whose entry point is `path`, each after its parent. `only` are the files to start from. */
export async function walkCluster(path: string, options: WalkOptions, only?: EntryFiles): Promise<App[]> {
  const cluster = path || '.';
  const entryName = {
    cluster,
    kind: only ? 'Directory' : await entryKind(options.tree.root, path),
    namespace: '',
    name: cluster,
  };
  const alone = {
    ...options,
    objects: indexObjects([]),
    entry: path,
    roots: [],
    defers: !options.wantsChart(entryName),
  };
  const entry = await options.track(
    attempt(alone, undefined, async (context) => {
      const output = await renderEntry(context, path, only);
      return output && !only ? { ...output, implied: await instanceRoot(output.manifests, path, context) } : output;
    }),
  );
  const stated = definitionsIn(entry.output);
  const applies = ({ object }: Manifest): boolean => !only && !!appKindOf(object)?.bootstraps?.(object, path);
  const defined = stated.some(applies) ? stated : [...stated, ...(entry.output.implied ?? [])];
  // An app that applies the entry point may patch the other definitions there, so its render is the one to follow.
  const bootstraps = defined.filter(applies);
  const roots = bootstraps.length ? bootstraps : defined;

  const { withChanges, reuse } = options;
  const attempts: Attempts = new Map();
  for (let round = 0; round < MAX_ROUNDS; round++) {
    const nodes = arrange(cluster, roots, (name, { object }) => {
      const last = attempts.get(appKey(name)) ?? reuse?.get(appKey(name));
      return last && equal(last.definition.object, object) ? last.attempt : undefined;
    });
    const objects = indexObjects([entry.output, ...nodes.flatMap((node) => node.attempt?.output ?? [])]);
    const stale = nodes.filter((node) => !node.attempt?.holdsFor(objects));
    if (!stale.length) {
      // In a cycle, a later app applies the entry point.
      const isApplied =
        bootstraps.length || (nodes.some((node) => node.cycle) && nodes.some((node) => applies(node.definition)));
      const isApp =
        !isApplied &&
        (entry.status !== 'rendered' || entry.output.manifests.length > defined.length || !defined.length);
      const entryApp = toApp(entryName, entry, []);
      const apps = toApps(nodes, isApp ? entryApp : undefined, entry, { ...options, objects }).map((app) =>
        isApp || isApplied || app.parent ? app : { ...app, entry: entryApp },
      );
      return entryName.kind === 'Chart' ? apps.map((app) => withValuesHint(app, cluster)) : apps;
    }
    const builds = stale.filter(({ kind }) => !kind.isChart);
    const due = builds.length ? builds : stale;
    const changed = new Set(
      due.filter((node) => node.kind.folders(node.definition.object).some((folder) => withChanges.has(folder))),
    );
    // The others are likely cached, and are read while the programs of the changed apps run.
    const started = changed.size && changed.size < due.length && new Promise((resolve) => setTimeout(resolve));
    await Promise.all(
      due.map(async (node) => {
        const { name, kind, definition } = node;
        if (started && !changed.has(node)) await started;
        const surroundings = {
          ...options,
          objects,
          entry: path,
          roots: defined,
          defers: !options.wantsChart(placedName(node, objects)),
        };
        const result = await options.track(
          attempt(surroundings, definition, (context) => kind.render(definition, context)),
        );
        for (const all of [attempts, options.record]) all?.set(appKey(name), { definition, attempt: result });
      }),
    );
  }
  throw new FieldwiseError('APP_CYCLE', `the apps of ${cluster} still change each other after ${MAX_ROUNDS} rounds`, {
    hint: 'Look for an app that defines itself under a new name, or that changes its own variables.',
  });
}

/** The objects that define apps, each with its namespace. */
function definitionsIn({ manifests, defaultNamespace }: Output): Manifest[] {
  return manifests.flatMap((manifest) => {
    const kind = appKindOf(manifest.object);
    if (!kind) return [];
    const namespace = identityOf(manifest.object).namespace || defaultNamespace || kind.defaultNamespace;
    return { ...manifest, object: withAt(manifest.object, ['metadata', 'namespace'], namespace) };
  });
}

/** The apps that the renders so far lead to. */
function arrange(
  cluster: string,
  roots: readonly Manifest[],
  lastAttempt: (name: AppName, definition: Manifest) => Attempt | undefined,
): Node[] {
  const nodes = new Map<string, Node>();
  const add = (definition: Manifest, parent?: Node): void => {
    const { kind, namespace, name } = identityOf(definition.object);
    const own = { cluster, kind, namespace, name };
    const known = nodes.get(appKey(own));
    if (!known) {
      const appKind = appKindOf(definition.object) as AppKind;
      nodes.set(appKey(own), {
        name: own,
        kind: appKind,
        definition,
        parent,
        caveats: [],
        attempt: lastAttempt(own, definition),
      });
    } else if (known !== parent) {
      const line = lineOf(parent);
      if (line.includes(known)) {
        const circle = [...line.slice(line.indexOf(known)), known];
        known.cycle ??= cycle(circle, 'defines');
        if (!circle.every((node) => node.kind.syncsCycles)) throw known.cycle;
      } else {
        const message = `it is defined a second time, at ${describeSource(definition.source)}; the first definition is rendered`;
        known.caveats.push({ code: 'APP_DEFINED_TWICE', message });
      }
    }
    if (nodes.size > MAX_APPS) throw new FieldwiseError('TOO_LARGE', `${cluster} has more than ${MAX_APPS} apps`);
  };
  for (const root of roots) add(root);
  for (const node of nodes.values())
    for (const definition of node.attempt ? definitionsIn(node.attempt.output) : []) add(definition, node);
  return [...nodes.values()];
}

/** An app belongs to the cluster that it deploys to, and so do the apps that it defines there. */
function placedName(node: Node, objects: ClusterObjects): AppName {
  const destinations = lineOf(node)
    .map(({ kind, definition }) => kind.destination?.(definition.object, objects))
    // An Argo CD may know its own cluster by a name, which an app of apps and its children then both have.
    .filter(Boolean)
    .filter((name, index, all) => name !== all[index - 1]);
  return { ...node.name, cluster: [node.name.cluster, ...destinations].join('@') };
}

function lineOf(node: Node | undefined): Node[] {
  return node ? [...lineOf(node.parent), node] : [];
}

function cycle(nodes: readonly Node[], verb: string): FieldwiseError {
  const [first, ...rest] = nodes.map(({ name }) => label(name));
  return new FieldwiseError('APP_CYCLE', `the apps form a cycle: ${first} ${verb} ${rest.join(`, which ${verb} `)}`, {
    source: nodes[0]?.definition.source,
    hint: 'Take one of these links out.',
  });
}

/** Flux never deploys apps that wait for each other. */
function checkDependencies(nodes: readonly Node[]): void {
  const byKey = new Map(nodes.map((node) => [appKey(node.name), node]));
  const [waiting, done] = [new Set<Node>(), new Set<Node>()];
  const visit = (node: Node | undefined): void => {
    if (!node || done.has(node)) return;
    if (waiting.has(node)) throw cycle([...[...waiting].slice([...waiting].indexOf(node)), node], 'depends on');
    waiting.add(node);
    for (const name of dependenciesOf(node.name, node.definition)) visit(byKey.get(appKey(name)));
    waiting.delete(node);
    done.add(node);
  };
  for (const node of nodes) visit(node);
}

function toApps(
  nodes: readonly Node[],
  entryApp: App | undefined,
  entry: Attempt,
  { objects, files }: Pick<Surroundings, 'objects' | 'files'>,
): App[] {
  checkDependencies(nodes);
  const apps = new Map<Node, App>();
  for (const node of nodes) {
    const parent = node.parent ? apps.get(node.parent) : entryApp;
    const app = toApp(placedName(node, objects), node.attempt as Attempt, node.caveats);
    const definedIn = files.get(node.definition.source.file)?.path;
    apps.set(
      node,
      withStandInsOf(parent, {
        ...app,
        definition: node.definition,
        definedIn,
        parent,
        entryInputs: parent ? undefined : entry.inputs,
        cycle: node.cycle,
      }),
    );
  }
  return [...(entryApp ? [entryApp] : []), ...apps.values()];
}

/** A chart that is an entry point gets its default values, and whoever installs it may give others. */
function withValuesHint(app: App, chart: string): App {
  const { error } = app;
  if (app.parent?.definition || (error?.code !== 'HELM_FAILED' && error?.code !== 'PATH_NOT_FOUND')) return app;
  const advice = `${chart} is rendered with its default values. For others, give its Application or HelmRelease with --entry FILE.`;
  const hint = [error.hint, advice].filter(Boolean).join('\n');
  return { ...app, error: new FieldwiseError(error.code, error.message, { hint }) };
}

/** A parent's unknown variables reach an app through its definition, and a release through `valuesFrom` too. */
function withStandInsOf(parent: App | undefined, app: App): App {
  if (!parent?.standIns?.length) return app;
  const text = formatJson([
    app.definition?.object ?? null,
    ...(app.release ? app.manifests.map((one) => one.object) : []),
  ]);
  const inherited = parent.standIns.filter((one) => text.includes(one));
  if (!inherited.length) return app;
  const message = `it is rendered with ${inherited.join(', ')} in place of values that are not known; give them with --var`;
  return {
    ...app,
    standIns: [...(app.standIns ?? []), ...inherited],
    caveats: [...app.caveats, { code: 'VALUES_ASSUMED', message }],
  };
}

function toApp(name: AppName, { status, output, inputs, fingerprint, caveats }: Attempt, more: readonly Notice[]): App {
  return { ...name, ...output, status, inputs, fingerprint, caveats: [...caveats, ...more] };
}
