// What Argo CD and Flux do to an object with a past. `../histories.cluster.test.ts` replays each history against a real
// server and records it; `../histories.test.ts` holds the plan to that recording, and to the fact that the row names.
import { ARGO_CD } from './argocd.ts';
import { ARGO_CD_IGNORE } from './argocd-ignore.ts';
import { FLUX } from './flux.ts';
import { SURPRISES } from './surprises.ts';

export const RECORDING = new URL('../recordings/gitops.json', import.meta.url);
export const NAMESPACE = 'gitops';

/** Each step has its object, named after the row. */
export const HISTORIES = [...ARGO_CD, ...ARGO_CD_IGNORE, ...FLUX, ...SURPRISES].map((history) => {
  const name = history.name
    .toLowerCase()
    .replace(/[^a-z]+/g, '-')
    .slice(0, 60)
    .replace(/-$/, '');
  const named = (object) => ({
    ...object,
    metadata: { ...object.metadata, name, ...(!/^(Cluster|Namespace)/.test(object.kind) && { namespace: NAMESPACE }) },
  });
  return {
    ...history,
    steps: history.steps.map((step) => ({ ...step, object: named(step.object ?? history.steps[0].object) })),
  };
});
