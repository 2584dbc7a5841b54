import { kubectlServerSide } from '../../src/appliers/kubectl/server-side.ts';
import { createApiServer } from '../../src/library/api-server.ts';
import { offlinePlan } from '../support/offline-plan.ts';

/** Text that means something to a browser, to Markdown, to a CI log or to a terminal. */
export const HOSTILE = [
  '</script><img src=x onerror="document.title=1">',
  '````\n# heading\n````',
  '\n::error::injected\n  ::stop-commands::x\n##[error]legacy',
  '@octocat [link](https://example.invalid) </details>',
  '\u001b[2J\u001b]0;title\u0007\r\u202e',
];
export const SECRET = 'made-up-hunter2';

const configMap = (name, data) => ({ apiVersion: 'v1', kind: 'ConfigMap', metadata: { name }, data });
const secret = (value) => ({
  apiVersion: 'v1',
  kind: 'Secret',
  metadata: { name: 'login' },
  stringData: { password: value },
});
const deployment = (name, image, replicas = 1) => ({
  apiVersion: 'apps/v1',
  kind: 'Deployment',
  metadata: { name },
  spec: {
    replicas,
    selector: { matchLabels: { app: 'a' } },
    template: { metadata: { labels: { app: 'a' } }, spec: { containers: [{ name: 'c', image }] } },
  },
});

/** A plan with one of everything, hostile text in names and values, and this many more updated ConfigMaps. */
export async function mixedPlan(filler = 0) {
  const server = await createApiServer();
  const lines = (word) => Array.from({ length: 40 }, (_, index) => `${word} ${index}`).join('\n');
  const fillers = (value) => Array.from({ length: filler }, (_, index) => configMap(`filler-${index}`, { value }));
  const live = [
    configMap('texts', { long: lines('old') }),
    configMap('same', {}),
    secret(`${SECRET}-old`),
    deployment('rolls', 'app:1'),
    ...fillers('old'),
  ];
  for (const object of live) server.apply(object, { fieldManager: 'kubectl' });
  server.apply(deployment('contested', 'app:1', 5), { fieldManager: '<b>@rival</b>' });
  const manifests = [
    ...fillers('new'),
    configMap('texts', {
      long: lines('new'),
      ...Object.fromEntries(HOSTILE.map((text, index) => [`k${index}`, text])),
    }),
    configMap('same', {}),
    configMap('fresh', {}),
    secret(SECRET),
    deployment('rolls', 'app:2'),
    deployment('contested', 'app:1', 2),
    ...HOSTILE.map((name) => ({ apiVersion: 'example.com/v1', kind: 'Thing', metadata: { name }, [name]: name })),
  ];
  return offlinePlan(manifests, server.list() as any, kubectlServerSide('kubectl', false), { showSecrets: false });
}
