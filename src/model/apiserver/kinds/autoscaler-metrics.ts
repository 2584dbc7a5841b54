// One metric of a HorizontalPodAutoscaler, between its form in `autoscaling/v2` and the older one that `autoscaling/v1`
// keeps as JSON in annotations. The old form's keys are made in the order in which Go writes them.
import { type Json, type JsonMap, at, isMap, mapAt, mapValues, stringAt } from '../../object/value.ts';
import { CODECS } from '../decode/scalars.ts';

/** `target` for a metric of the spec, and `current` for one of the status. */
type Side = 'target' | 'current';

type Loose = Readonly<Record<string, Json | undefined>>;

/** A map of the values that are there. */
export function present(values: Loose): JsonMap {
  return mapValues(values as JsonMap, (value) => value ?? undefined);
}

export function cpuMetric(averageUtilization: Json): JsonMap {
  return { type: 'Resource', resource: { name: 'cpu', target: { type: 'Utilization', averageUtilization } } };
}

function orderedSelector(selector: Json | undefined): Json | undefined {
  return (
    selector &&
    present({ matchLabels: at(selector, 'matchLabels'), matchExpressions: at(selector, 'matchExpressions') })
  );
}

/** A merged object still has its amounts as they were sent, and the annotation has them as Go writes them. */
function canonical(value: Json, key: string): Json {
  return key === 'value' || key === 'averageValue' ? (CODECS.quantity.recode(value) ?? value) : value;
}

export function toOldMetric(metric: Json, side: Side): JsonMap {
  const convert = (key: string, change: (source: JsonMap, amounts: JsonMap) => Loose): JsonMap | undefined => {
    const source = at(metric, key);
    return isMap(source) ? present(change(source, mapValues(mapAt(source, side), canonical))) : undefined;
  };
  const name = (source: JsonMap): string => stringAt(source, 'metric', 'name');
  const selector = (source: JsonMap): Json | undefined => orderedSelector(at(source, 'metric', 'selector'));
  const resource = (source: JsonMap, { averageUtilization, averageValue }: JsonMap): Loose => ({
    name: source['name'],
    [`${side}AverageUtilization`]: averageUtilization,
    [`${side}AverageValue`]: averageValue ?? (side === 'current' ? '0' : undefined),
    container: source['container'],
  });
  return present({
    type: at(metric, 'type'),
    object: convert('object', (source, { value, averageValue }) => {
      const { kind, name: objectName, apiVersion } = mapAt(source, 'describedObject');
      const target = present({ kind, name: objectName, apiVersion });
      return {
        target,
        metricName: name(source),
        [`${side}Value`]: value ?? '0',
        selector: selector(source),
        averageValue,
      };
    }),
    pods: convert('pods', (source, { averageValue }) => ({
      metricName: name(source),
      [`${side}AverageValue`]: averageValue ?? '0',
      selector: selector(source),
    })),
    resource: convert('resource', resource),
    containerResource: convert('containerResource', resource),
    external: convert('external', (source, { value, averageValue }) => ({
      metricName: name(source),
      metricSelector: selector(source),
      [`${side}Value`]: value ?? (side === 'current' ? '0' : undefined),
      [`${side}AverageValue`]: averageValue,
    })),
  });
}

export function fromOldMetric(metric: Json, side: Side): JsonMap {
  const convert = (key: string, change: (source: JsonMap) => Loose): JsonMap | undefined => {
    const source = at(metric, key);
    return isMap(source) ? present(change(source)) : undefined;
  };
  const amounts = (type: string, values: Loose): Loose => ({
    [side]: present({ ...values, ...(side === 'target' && { type }) }),
  });
  const identifier = (source: JsonMap): JsonMap =>
    present({ name: source['metricName'], selector: source['selector'] ?? source['metricSelector'] });
  const resource = (source: JsonMap): Loose => {
    const [averageUtilization, averageValue] = [source[`${side}AverageUtilization`], source[`${side}AverageValue`]];
    const type = averageUtilization === undefined ? 'AverageValue' : 'Utilization';
    return {
      name: source['name'],
      container: source['container'],
      ...amounts(type, { averageUtilization, averageValue }),
    };
  };
  return present({
    type: at(metric, 'type'),
    object: convert('object', (source) => ({
      describedObject: source['target'],
      metric: identifier(source),
      ...amounts(source['averageValue'] ? 'AverageValue' : 'Value', {
        value: source[`${side}Value`] ?? '0',
        averageValue: source['averageValue'],
      }),
    })),
    pods: convert('pods', (source) => ({
      metric: identifier(source),
      ...amounts('AverageValue', { averageValue: source[`${side}AverageValue`] ?? '0' }),
    })),
    resource: convert('resource', resource),
    containerResource: convert('containerResource', resource),
    external: convert('external', (source) => {
      const [value, averageValue] = [source[`${side}Value`], source[`${side}AverageValue`]];
      return { metric: identifier(source), ...amounts(value ? 'Value' : 'AverageValue', { value, averageValue }) };
    }),
  });
}
