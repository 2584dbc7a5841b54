import type { Gates } from '../../schema/feature-gates.ts';
import { cpuMetric } from '../kinds/autoscaler-metrics.ts';
import { toAutoscalerV1, toAutoscalerV2, withoutCarriers } from '../kinds/autoscaler-versions.ts';
import { type GroupDefaults, always, fill, fillUnder } from './fill.ts';

const percent = { type: 'Percent', value: 100, periodSeconds: 15 };
const SCALE_UP = {
  stabilizationWindowSeconds: 0,
  selectPolicy: 'Max',
  policies: [{ type: 'Pods', value: 4, periodSeconds: 15 }, percent],
};
const SCALE_DOWN = { selectPolicy: 'Max', policies: [percent] };

export const autoscalingV1Defaults = (gates: Gates): GroupDefaults => ({
  HorizontalPodAutoscaler: (autoscaler) => toAutoscalerV1(toAutoscalerV2(autoscaler), gates),
  HorizontalPodAutoscalerSpec: always({ minReplicas: 1 }),
});

export const AUTOSCALING_V2_DEFAULTS: GroupDefaults = {
  HorizontalPodAutoscaler: withoutCarriers,
  HorizontalPodAutoscalerSpec: (spec) => fill(spec, { minReplicas: 1, metrics: [cpuMetric(80)] }),
  HorizontalPodAutoscalerBehavior: (behavior) =>
    fillUnder(fillUnder(behavior, 'scaleUp', SCALE_UP), 'scaleDown', SCALE_DOWN),
};
