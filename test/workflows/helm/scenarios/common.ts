// What Helm is known to do. Each row is predicted, run with the real Helm, and compared object by object.
import type { Release } from '../../../support/helm/lab.ts';
import { configMap, deployment } from '../../../support/helm/objects.ts';
import type { Step } from '../../../support/helm/step.ts';

/** Predicts a step, runs it, and requires that the two agree and that the plan matches `expected`. */
export type Check = (step: Step, expected?: object) => Promise<any>;
export type Scenarios = Record<string, (release: Release, check: Check) => Promise<unknown>>;

export const SWITCH = { serverSide: 'true' } as const;
export const ok = (method: string) => ({ release: { method }, outcome: { status: 'deployed' } });
export const failed = { outcome: { status: 'failed' } };
export const refused = { outcome: { status: 'refused' } };
export const only = (object: object) => ({ objects: [object] });
export const conflict = (manager: string, field: string, more = {}) =>
  only({ action: 'conflict', conflicts: [{ manager, field, ...more }] });
export const error = (code: string) => ({ outcome: { errors: [{ code }] } });
export const codes = ({ caveats }) => caveats.map(({ code }) => code);
export const scale = (release: Release, manager: string) =>
  release.edit(deployment(), manager, { spec: { replicas: 5 } }, 'scale');
export const KEEP = { annotations: { 'helm.sh/resource-policy': 'keep' } };
export const [fast, slow] = [[configMap()], [configMap({ mode: 'slow' })]];
export const web = [deployment()];
