// Live objects for the tests of settings, made by planning.
import type { SyncRequest } from '../../../src/appliers/gitops/settings.ts';
import { apiClient } from '../../../src/appliers/requests.ts';
import { offlinePlan } from '../offline-plan.ts';
import { offlineSync } from './plan.ts';

export const configMap = (name: string, data: object = { a: '1' }, metadata = {}): any => ({
  apiVersion: 'v1',
  kind: 'ConfigMap',
  metadata: { name, namespace: 'gitops', ...metadata },
  data,
});

export const web = (replicas?: number, image = 'web:1'): any => ({
  apiVersion: 'apps/v1',
  kind: 'Deployment',
  metadata: { name: 'web', namespace: 'gitops' },
  spec: {
    ...(replicas && { replicas }),
    selector: { matchLabels: { app: 'web' } },
    template: { metadata: { labels: { app: 'web' } }, spec: { containers: [{ name: 'web', image }] } },
  },
});

const resultsOf = ({ objects }): any[] => objects.map(({ result }) => result);

export const stored = async (objects: any[], sync: SyncRequest) => resultsOf(await offlineSync(objects, [], sync));

/** The live objects after a forced apply by another manager. */
export const editedBy = async (manager: string, object: any, live: any[]) =>
  resultsOf(await offlinePlan([object], live, apiClient(manager, true)));

export const codes = (notices: readonly { code: string }[]) => notices.map(({ code }) => code);

export const verdicts = ({ objects }) => objects.map(({ name, action }) => `${name} ${action}`);
