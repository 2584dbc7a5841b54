// `authorizer.group('apps').resource('deployments').check('create').allowed()`. Each call adds to a question.
import { BOOL, type CelType, STRING, objectType } from '../types.ts';
import { CelError, type Failure, NO_OVERLOAD, Opaque, type Unknown, type Value, sizeOf } from '../values.ts';
import { type Overload, type Price, method, reading } from './overload.ts';

const typeNamed = (name: string): CelType => objectType(`kubernetes.authorization.${name}`);
export const AUTHORIZER = typeNamed('Authorizer');
export const RESOURCE_CHECK = typeNamed('ResourceCheck');
const PATH_CHECK = typeNamed('PathCheck');
const GROUP_CHECK = typeNamed('GroupCheck');
const DECISION = typeNamed('Decision');

/** What an expression asks. It is about the request's user, unless `user` names a service account. */
export type AccessCheck = Readonly<
  Partial<
    Record<
      | 'user'
      | 'verb'
      | 'path'
      | 'group'
      | 'resource'
      | 'subresource'
      | 'namespace'
      | 'name'
      | 'fieldSelector'
      | 'labelSelector',
      string
    >
  >
>;

type Decide = (check: AccessCheck) => boolean | Unknown;

class Question extends Opaque {
  readonly type: CelType;
  readonly check: AccessCheck;
  readonly decide: Decide;

  constructor(type: CelType, check: AccessCheck, decide: Decide) {
    super();
    this.type = type;
    this.check = check;
    this.decide = decide;
  }

  equals(): Failure {
    return NO_OVERLOAD;
  }
}

/** A value for `authorizer`. Where nothing is known about access, an Unknown serves as well. */
export const authorizer = (decide: Decide): Value => new Question(AUTHORIZER, {}, decide);

/** A value for `authorizer.requestResource`. */
export const resourceCheck = (check: AccessCheck, decide: Decide): Value => new Question(RESOURCE_CHECK, check, decide);

function step(name: keyof AccessCheck | 'check', from: CelType, to: CelType, price?: Price): Overload {
  const run = ({ check, decide }: Question, value: string): Value =>
    (name === 'path' || name === 'resource') && !value.trim()
      ? new CelError(`${name} must not be empty`)
      : new Question(to, { ...check, [name === 'check' ? 'verb' : name]: value }, decide);
  return method(name, [from, STRING], to, run, price);
}

const CHECKING: Price = { pricedByName: true, cost: () => 350_000, estimate: () => ({ cost: 350_000 }) };

export const AUTHORIZER_FUNCTIONS: readonly Overload[] = [
  method(
    'serviceAccount',
    [AUTHORIZER, STRING, STRING],
    AUTHORIZER,
    ({ decide }: Question, namespace: string, name: string) =>
      new Question(AUTHORIZER, { user: `system:serviceaccount:${namespace}:${name}` }, decide),
  ),
  step('path', AUTHORIZER, PATH_CHECK),
  step('group', AUTHORIZER, GROUP_CHECK),
  step('resource', GROUP_CHECK, RESOURCE_CHECK),
  step('subresource', RESOURCE_CHECK, RESOURCE_CHECK),
  step('namespace', RESOURCE_CHECK, RESOURCE_CHECK),
  step('name', RESOURCE_CHECK, RESOURCE_CHECK),
  step('check', PATH_CHECK, DECISION, CHECKING),
  step('check', RESOURCE_CHECK, DECISION, CHECKING),
  method('allowed', [DECISION], BOOL, ({ check, decide }: Question) => decide(check)),
  method('errored', [DECISION], BOOL, () => false),
  method('error', [DECISION], STRING, () => ''),
  method('reason', [DECISION], STRING, () => ''),
];

const selectorCost = (length: number): number => 10 + reading(length) + Math.ceil(length / 2) * 50;
const SELECTING: Price = {
  pricedByName: true,
  cost: ([, selector]) => selectorCost(sizeOf(selector)),
  estimate: (_check, selector) => ({ cost: selectorCost(selector.size.max) }),
};

export const SELECTOR_FUNCTIONS: readonly Overload[] = [
  step('fieldSelector', RESOURCE_CHECK, RESOURCE_CHECK, SELECTING),
  step('labelSelector', RESOURCE_CHECK, RESOURCE_CHECK, SELECTING),
];
