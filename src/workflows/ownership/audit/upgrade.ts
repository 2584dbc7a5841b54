// What `audit --kube-version` adds: the live objects, writers and Helm releases that this version would not take.
import { type Store, readReleases } from '../../../appliers/helm/history.ts';
import { upgradeBase } from '../../../appliers/helm/operation.ts';
import { remedyFor } from '../../../appliers/helm/record.ts';
import { storedRendering } from '../../../appliers/helm/rendering.ts';
import { create } from '../../../appliers/requests.ts';
import { PLANNED_TIME } from '../../../cluster/engine.ts';
import type { Gap } from '../../../cluster/live-state.ts';
import { withEnginesLoaded } from '../../../cluster/state.ts';
import { apiDeprecation, creationWarnings } from '../../../model/apiserver/warnings/index.ts';
import { write } from '../../../model/apiserver/write.ts';
import { type Notice, FieldwiseError, describeNotice } from '../../../model/errors/errors.ts';
import { listedEntries } from '../../../model/fields/entries.ts';
import { firstBy } from '../../../model/object/group-by.ts';
import { type Identity, groupKind, identityOf, label } from '../../../model/object/identity.ts';
import { type JsonMap, at, listAt, stringAt } from '../../../model/object/value.ts';
import { BUNDLED_VERSIONS, loadBundle, minorOf, standInCaveats } from '../../../model/schema/bundle.ts';
import { type Catalog, createCatalog } from '../../../model/schema/catalog.ts';
import type { GateOverrides } from '../../../model/schema/feature-gates.ts';
import { removalOf } from '../../../model/schema/removed.ts';
import type { KindName } from '../../../model/schema/resource.ts';
import { count } from '../../../model/text/words.ts';
import { maskNoticeAbout } from '../../redact/notice.ts';
import { credentialsIn } from '../../redact/report.ts';
import type { Finding } from './case.ts';

export interface UpgradeCheck {
  readonly caveats: readonly Notice[];
  /** Whether `inspect` needs more of a kind's objects than their metadata. */
  readonly needsWhole: (kind: KindName) => boolean;
  readonly inspect: (object: JsonMap) => Promise<Finding[]>;
  readonly inspectReleases: (
    store: Store,
    namespace: string | undefined,
  ) => Promise<{ findings: Finding[]; gaps: Gap[] }>;
}

/** These are large, and no version has changed what it accepts in them. */
const METADATA_SUFFICES = ['Secret', 'ConfigMap', 'ControllerRevision.apps'];
/** They are upgraded with the API server. */
const CONTROL_PLANE = /^(?:kube-(?:apiserver|controller-manager|scheduler)|k3s|api-priority-and-fairness-config-.*)$/;
const SHOWN = 20;

export async function upgradeCheck(kubeVersion: string, featureGates?: GateOverrides): Promise<UpgradeCheck> {
  const [bundle, oldest] = await Promise.all([loadBundle(kubeVersion, featureGates), loadBundle(BUNDLED_VERSIONS[0])]);
  const [catalog, baseline] = [createCatalog(bundle), createCatalog(oldest)];
  const builtIn = new Set(bundle.resources.map(groupKind));
  const needsWhole = (kind: KindName): boolean =>
    builtIn.has(groupKind(kind)) && !METADATA_SUFFICES.includes(groupKind(kind));
  return {
    caveats: standInCaveats(bundle),
    needsWhole,
    async inspect(object) {
      const identity = identityOf(object);
      const isGone = !builtIn.has(groupKind(identity)) && whyRemoved(identity, catalog);
      if (isGone)
        return [
          finding(identity, 'REFUSED_BY_VERSION', `Kubernetes ${catalog.kubeVersion} does not have its kind.`, [
            isGone,
          ]),
        ];
      const isJudged = needsWhole(identity) && !isMadeByWorkload(object);
      if (isJudged) await withEnginesLoaded({ crds: [] }, [object]);
      return [...(isJudged ? objectFindings(object, catalog, baseline) : []), ...writerFindings(object, catalog)];
    },
    inspectReleases: (store, namespace) => releaseFindings(store, namespace, catalog),
  };
}

function finding(
  identity: Identity,
  code: Finding['code'],
  message: string,
  details: readonly string[],
  managers: readonly string[] = [],
): Finding {
  const severity = code === 'WARNED_BY_VERSION' ? 'warning' : 'error';
  const fields = details.slice(0, SHOWN);
  return {
    ...identity,
    code,
    severity,
    message,
    managers,
    fields,
    fieldCount: details.length,
    steps: [],
    caveats: [],
    sensitive: false,
  };
}

/** Its owner has the same template, and is the one to change. */
const isMadeByWorkload = (object: JsonMap): boolean =>
  listAt(object, 'metadata', 'ownerReferences').some(
    (owner) =>
      at(owner, 'controller') &&
      /^(?:apps\/|batch\/)?v1$/.test(stringAt(owner, 'apiVersion')) &&
      at(owner, 'kind') !== 'Node',
  );

function whyRemoved(name: KindName, catalog: Catalog): string | undefined {
  const removal = removalOf(name);
  if (!removal || removal.minor > minorOf(catalog.kubeVersion)) return undefined;
  return catalog.whyNotServed(name)?.message ?? `${name.apiVersion} ${name.kind} was removed in 1.${removal.minor}`;
}

function objectFindings(object: JsonMap, catalog: Catalog, baseline: Catalog): Finding[] {
  const identity = identityOf(object);
  const resource = catalog.find(identity);
  if (!resource) return [];
  const errorsUnder = (one: Catalog): readonly Notice[] => {
    const outcome = write(create(object, 'fieldwise'), undefined, { catalog: one, now: PLANNED_TIME });
    return outcome.status === 'invalid' ? outcome.errors : [];
  };
  // A live object has what only a server may write, such as a Job's selector. Every version refuses that in a create.
  const all = errorsUnder(catalog);
  const everywhere = new Set(all.length ? errorsUnder(baseline).map(({ code, field }) => `${code} ${field}`) : []);
  const errors = all.filter(({ code, field }) => !everywhere.has(`${code} ${field}`));
  const masked = (notice: Notice): string =>
    describeNotice(
      maskNoticeAbout({ ...identity, sensitive: false }, notice, () => credentialsIn(object, [], identity.kind)),
    );
  const version = `Kubernetes ${catalog.kubeVersion}`;
  if (errors.length)
    return [
      finding(
        identity,
        'REFUSED_BY_VERSION',
        `${version} would refuse to create it, as in a restore or a new cluster.`,
        errors.map(masked),
      ),
    ];
  const warnings = creationWarnings(object, resource);
  return warnings.length ? [finding(identity, 'WARNED_BY_VERSION', `${version} warns about it.`, warnings)] : [];
}

function writerFindings(object: JsonMap, catalog: Catalog): Finding[] {
  const identity = identityOf(object);
  const entries = listedEntries(object).filter(({ manager }) => !CONTROL_PLANE.test(manager));
  return firstBy(entries, ({ manager, apiVersion }) => `${manager} ${apiVersion}`).flatMap(
    ({ manager, apiVersion, time }) => {
      const name = { apiVersion, kind: identity.kind };
      const [removed, deprecated] = [whyRemoved(name, catalog), apiDeprecation(name, catalog)];
      const writes = `${manager} writes it through ${apiVersion}${time ? `, last at ${time}` : ''}`;
      if (removed)
        return finding(
          identity,
          'WRITES_REMOVED_API',
          `${writes}. Change that program or its manifest first.`,
          [removed],
          [manager],
        );
      return deprecated ? finding(identity, 'WARNED_BY_VERSION', `${writes}.`, [deprecated], [manager]) : [];
    },
  );
}

async function releaseFindings(
  store: Store,
  namespace: string | undefined,
  catalog: Catalog,
): Promise<{ findings: Finding[]; gaps: Gap[] }> {
  const [findings, gaps]: [Finding[], Gap[]] = [[], []];
  const noting =
    (kind: string) =>
    (error: unknown): undefined => {
      if (!(error instanceof FieldwiseError)) throw error;
      gaps.push({ kind, code: error.code, message: error.message });
      return undefined;
    };
  for (const storage of ['Secret', 'ConfigMap'] as const) {
    const releases = await readReleases({ ...store, storage }, { namespace }).catch(noting(storage));
    for (const history of releases?.histories ?? []) {
      const latest = history.at(-1);
      const record = latest && latest.status !== 'uninstalled' && (upgradeBase(history, latest) ?? latest);
      if (!record) continue;
      if (record.problem) {
        gaps.push({
          kind: storage,
          code: record.problem.code,
          message: `${record.problem.message}. ${remedyFor(record)}`,
        });
        continue;
      }
      const rendering = await Promise.resolve(record).then(storedRendering).catch(noting(storage));
      const removed = (rendering?.objects ?? []).flatMap(({ object }) => {
        const why = whyRemoved(identityOf(object), catalog);
        return why ? `${label(identityOf(object))}: ${why}` : [];
      });
      if (!removed.length) continue;
      const message =
        `The manifest of the Helm release ${record.release} has ${count(removed.length, 'object')} of a removed API. ` +
        `On Kubernetes ${catalog.kubeVersion} Helm cannot read it, so every upgrade of the release fails. Upgrade the release to a newer chart first.`;
      const identity = { apiVersion: 'v1', kind: storage, namespace: record.storageNamespace, name: record.record };
      findings.push(finding(identity, 'RELEASE_HOLDS_REMOVED_API', message, removed));
    }
  }
  return { findings, gaps };
}
