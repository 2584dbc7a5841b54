import { expect, test } from 'vitest';
import { checkedFields } from '../../../../src/model/apiserver/admission/policy/fields.ts';
import { formatPath } from '../../../../src/model/fields/path.ts';

const WEB = {
  kind: 'Deployment',
  metadata: { labels: { app: 'web' } },
  spec: { replicas: 9, template: { spec: { containers: [] } } },
};
const variables = [
  { name: 'pod', expression: "object.kind == 'Pod' ? object.spec.containers : object.spec.template.spec.containers" },
  { name: 'all', expression: 'variables.pod + variables.all' },
];

test.each([
  ['object.spec.replicas <= 5 && oldObject.spec.paused', ['.spec.replicas']],
  ['has(object.spec) && object.?spec.?replicas.orValue(1) < 5', ['.spec.replicas']],
  ["object.metadata.labels['app'].startsWith('a')", ['.metadata.labels.app']],
  ['has(object.metadata.labels.team)', ['.metadata.labels.team']],
  ['variables.all.all(c, has(c.image))', ['.spec.template.spec.containers']],
  ["request.userInfo.username == 'ci'", []],
])('%s checks %j', (expression, fields) => {
  expect(checkedFields(expression, { variables }, WEB).map(formatPath)).toEqual(fields);
});
