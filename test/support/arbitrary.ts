import fc from 'fast-check';

const few = (...values) => fc.constantFrom(...values);
const maybe = (shape) => fc.record(shape, { requiredKeys: [], noNullPrototype: true });
const item = (always, sometimes) =>
  fc.tuple(fc.record(always, { noNullPrototype: true }), maybe(sometimes)).map(([a, b]) => ({ ...a, ...b }));
const list = (of) => fc.array(of, { maxLength: 4 });
const unique = (of, minLength = 0) =>
  fc.uniqueArray(of, { minLength, maxLength: 3, selector: (one: any) => one.name ?? one });

const container = item(
  { name: few('a', 'b', 'c'), image: few('app:1', 'app') },
  {
    env: list(item({ name: few('A', 'B', 'C', 'D', 'E', 'F') }, { value: few('1', '2', null) })),
    ports: list(item({ containerPort: few(53, 80, 443, 8080) }, { protocol: few('TCP', 'UDP') })),
    args: fc.option(list(few('x', 'y', '--level=1', '--level=2', '-v'))),
    resources: maybe({ limits: maybe({ memory: few('1Gi', '1024Mi', '1073741824', '2G') }) }),
  },
);
const volume = fc
  .tuple(few('p', 'q', 'r'), few({}, { emptyDir: {} }, { secret: { secretName: 's' } }, { configMap: { name: 'c' } }))
  .map(([name, source]) => ({ name, ...source }));
const toleration = item({ key: few('k', 'l', 'm') }, { value: few('1', '2') });

/** A Deployment drawn from so few names that two of them collide: duplicates, reordered lists, nulls, respellings. */
export const deployment = fc
  .record({
    metadata: maybe({
      finalizers: unique(few('example.com/a', 'example.com/b', 'example.com/c')),
      labels: maybe({ x: few('1', '2', null), y: few('1') }),
    }),
    spec: maybe({
      replicas: few(1, 2, null),
      strategy: few({ type: 'Recreate' }, { rollingUpdate: { maxSurge: 2 } }, {}),
    }),
    pod: item({ containers: unique(container, 1) }, { volumes: unique(volume), tolerations: list(toleration) }),
  })
  .map(({ metadata, spec, pod }) => ({
    apiVersion: 'apps/v1',
    kind: 'Deployment',
    metadata: { ...metadata, name: 'web' },
    spec: {
      ...spec,
      selector: { matchLabels: { app: 'a' } },
      template: { metadata: { labels: { app: 'a' } }, spec: pod },
    },
  }));
