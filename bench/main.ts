// npm run bench [-- NAME[:CASE]...]: times whole runs of the built programs. CASE picks the cases of a growth benchmark
// whose names start with it. docs/performance.md has the figures.
import { mkdtempSync, rmSync } from 'node:fs';
import { availableParallelism, tmpdir } from 'node:os';
import { join } from 'node:path';
import { benchAudit } from './audit.ts';
import { benchDrift } from './drift.ts';
import { benchAppsInCluster, benchInCluster, benchReleases } from './growth/cluster.ts';
import {
  CRDS,
  DEFAULTED_FIELDS,
  LIST_ITEMS,
  MANAGERS,
  NAMESPACES,
  OBJECTS,
  POLICIES,
  ROLE_RULES,
  SERVICES,
} from './growth/inputs.ts';
import { benchFiles, benchOffline } from './growth/offline.ts';
import { benchApps } from './growth/repositories.ts';
import { benchHelmStatus } from './helm-status.ts';
import { benchHtml } from './html.ts';
import { benchLimits } from './limits.ts';
import { benchDiff, benchOwnership, benchRules, benchStartUp, benchStream } from './offline.ts';
import { benchPlanLive, benchValidate } from './plan-live.ts';
import { benchRender, benchReview } from './repository.ts';
import { WORKLOAD_NAME, writeWorkload } from './workload.ts';

const BENCHMARKS: Readonly<Record<string, (scratch: string, only: string) => unknown>> = {
  diff: benchDiff,
  ownership: benchOwnership,
  'start-up': benchStartUp,
  rules: benchRules,
  stream: benchStream,
  growth: benchOffline(OBJECTS),
  'growth-files': benchFiles,
  'growth-apps': benchApps,
  'growth-defaults': benchOffline(DEFAULTED_FIELDS),
  'growth-items': benchOffline(LIST_ITEMS),
  'growth-managers': benchOffline(MANAGERS),
  'growth-role': benchOffline(ROLE_RULES),
  'growth-crds': benchOffline(CRDS),
  'growth-services': benchOffline(SERVICES),
  'growth-policies': benchOffline(POLICIES),
  'growth-namespaces': benchOffline(NAMESPACES),
  // The record of a Helm release must fit in one Secret.
  'cluster-growth': benchInCluster({ ...OBJECTS, size: 150 }),
  'cluster-growth-apps': benchAppsInCluster,
  'cluster-growth-releases': benchReleases,
  'cluster-growth-items': benchInCluster(LIST_ITEMS),
  // At the offline sizes, the server itself takes many seconds for each write.
  'cluster-growth-defaults': benchInCluster({ ...DEFAULTED_FIELDS, size: 300 }),
  'cluster-growth-managers': benchInCluster({ ...MANAGERS, size: 100 }),
  limits: benchLimits,
  plan: (scratch) => benchPlanLive(writeWorkload(scratch, 1000)),
  drift: (scratch) => benchDrift(writeWorkload(scratch, 1000)),
  validate: (scratch) => benchValidate(writeWorkload(scratch, 1000)),
  audit: () => benchAudit(),
  helm: benchHelmStatus,
  html: benchHtml,
  render: benchRender,
  review: benchReview,
};

const chosen = (process.argv.length > 2 ? process.argv.slice(2) : Object.keys(BENCHMARKS)).map((one) => one.split(':'));
const unknown = chosen.map(([name = '']) => name).find((name) => !Object.hasOwn(BENCHMARKS, name));
if (unknown) {
  console.error(`There is no benchmark named ${unknown}. Choose from: ${Object.keys(BENCHMARKS).join(', ')}.`);
  process.exit(2);
}

console.log(
  `Node ${process.versions.node}, ${availableParallelism()} cores. Workload: ${WORKLOAD_NAME}. Figures are medians.`,
);
const scratch = mkdtempSync(join(tmpdir(), 'fieldwise-bench-'));
try {
  for (const [name = '', only = ''] of chosen) await BENCHMARKS[name]?.(mkdtempSync(join(scratch, 'run-')), only);
} finally {
  rmSync(scratch, { recursive: true, force: true });
}
