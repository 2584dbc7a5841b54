// Expressions about which the versions of Kubernetes disagree. cel.cluster.test.ts records a server's answers.
import { fileURLToPath } from 'node:url';
import { SCHEMA, VALUE } from '../../agreement/fuzz/expressions.ts';
import { type Judge, caseWith, crdWith } from '../../support/crd-rules.ts';

export const recordingOf = (minor: number) => fileURLToPath(new URL(`recorded/1.${minor}.txt`, import.meta.url));

const RULES = [
  "isQuantity('1000000000000000000000m')",
  '[1].map(x, x).all(x, x > 0)',
  "url('/a') == url('/b')",
  "quantity('1') == quantity('2')",
  "['a', 'b'][0].contains('a')",
  "dyn(self.s).contains('a')",
  'self.?i == self.?i',
  "string(self.either) == 'a'",
  "self.?s.optMap(v, v.contains('a')).hasValue()",
  'self.?s.optMap(v, v).optMap(v, v).hasValue()',
  'type(self.?s) == optional_type',
  "duration('a') == self.wait",
  "'%o'.format([true]) == ''",
  "'%s'.format([size([1, 'a'])]) == '2'",
  "'%e'.format([1.0]) == '1.000000×10⁰⁰'",
  "''.indexOf('a') == -1",
  "''.lastIndexOf('a') == -1",
  "cidr('10.0.0.0/8').containsCIDR('10.1.0.0/16')",
];

/** For each rule: why it is refused, or else its estimated cost and its value. */
export async function playRules(judge: Judge): Promise<string> {
  const ruled = (rule: string) => ({ ...SCHEMA, 'x-kubernetes-validations': [{ rule, message: 'false' }] });
  const indexOf = (field: string) => Number(/\be(\d+)\b/.exec(field)?.[1]);
  // With that many items, the factor by which a rule is over the limit is its cost.
  const lists = RULES.map((rule, index) => [`e${index}`, { type: 'array', maxItems: 10_000_001, items: ruled(rule) }]);
  const judged = await judge.write(crdWith('estimates', Object.fromEntries(lists)), { dryRun: true });
  const costs = RULES.map((_, index) => {
    const { message } = judged.errors.find(({ field }) => indexOf(field) === index)!;
    return /(?<=factor of ).*?(?=x)|compilation failed|instantiation failed/.exec(message)![0];
  });
  const usable = RULES.flatMap((rule, index) => (/^\d/.test(costs[index]!) ? [[`e${index}`, rule] as const] : []));
  await judge.install(crdWith('versions', Object.fromEntries(usable.map(([key, rule]) => [key, ruled(rule)]))));
  const values = Object.fromEntries(usable.map(([key]) => [key, VALUE]));
  const { errors } = await judge.write(caseWith('versions', 'all', values), { dryRun: true });
  const lines = RULES.map((rule, index) => {
    const message = errors.find(({ field }) => indexOf(field) === index)?.message;
    const value = !message ? 'true' : message.includes('evaluating rule') ? 'an error' : 'false';
    return `${rule}\n  ${/^\d/.test(costs[index]!) ? `costs ${costs[index]}, and is ${value}` : costs[index]}\n`;
  });
  return lines.join('');
}

const API = 'admissionregistration.k8s.io/v1';
/** Over the budget only where `lowerAscii` costs by the length of its text. */
const EXPRESSION = `[${Array(30).fill(0).join()}].all(x, object.data.text.lowerAscii() != '')`;
const resourceRules = [{ apiGroups: [''], apiVersions: ['v1'], operations: ['CREATE'], resources: ['configmaps'] }];

export const COSTLY_POLICY = [
  {
    apiVersion: API,
    kind: 'ValidatingAdmissionPolicy',
    metadata: { name: 'costly' },
    spec: {
      matchConstraints: { resourceRules, objectSelector: { matchLabels: { case: 'costly' } } },
      validations: [{ expression: EXPRESSION }],
    },
  },
  {
    apiVersion: API,
    kind: 'ValidatingAdmissionPolicyBinding',
    metadata: { name: 'costly' },
    spec: { policyName: 'costly', validationActions: ['Deny'] },
  },
];

export const configMapWith = (text: string) => ({
  apiVersion: 'v1',
  kind: 'ConfigMap',
  metadata: { name: 'costly', namespace: 'default', labels: { case: 'costly' } },
  data: { text },
});
export const LONG_TEXT = 'a'.repeat(400_000);
export const policyLine = (isAdmitted: boolean) => `a costly policy\n  ${isAdmitted ? 'admits' : 'denies'}\n`;
