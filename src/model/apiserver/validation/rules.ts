// The words in which the checks on values are written. A rule sees one decoded Go struct, in which a field that is not
// set is absent, null or its zero value.
import type { Code } from '../../errors/codes.ts';
import type { Path } from '../../fields/path.ts';
import { CONTAINER_LISTS } from '../../object/pod-spec.ts';
import { type Json, type JsonMap, at, isList, isMap, listAt, stringAt, textOf } from '../../object/value.ts';
import type { GateName, Gates } from '../../schema/feature-gates.ts';
import { amountOf } from '../decode/scalars.ts';
import { type Format, PORT_NAME, whyAmbiguous } from './formats.ts';

/** All that a rule may know of the object around its struct. */
export type Outline = Readonly<
  Record<'apiVersion' | 'kind' | 'addressType' | 'serviceType' | 'updateStrategy', string> & {
    /** A StatefulSet's claim templates become volumes of its pods, in place of any of the same name. */
    claimNames: readonly string[];
  }
>;

export function outlineOf({ apiVersion, kind, addressType, spec }: JsonMap): Outline {
  const { type, updateStrategy, volumeClaimTemplates: claims } = isMap(spec) ? spec : {};
  return {
    apiVersion: textOf(apiVersion),
    kind: textOf(kind),
    addressType: textOf(addressType),
    serviceType: textOf(type),
    updateStrategy: updateStrategy ? stringAt(updateStrategy, 'type') : '',
    claimNames: isList(claims) ? claims.map((claim) => stringAt(claim, 'metadata', 'name')) : [],
  };
}

export interface Scope {
  readonly outline: Outline;
  /** Where the struct is in the object. */
  readonly path: Path;
  readonly creating: boolean;
  readonly gates: Gates;
  /** Whether the server is of a later version than the model. */
  readonly newer: boolean;
  /** Whether the server's checks on this kind are unknown. Only its metadata is looked at then. */
  readonly unmodelled: boolean;
  /** Reports a problem at a path below the struct. */
  readonly fault: (code: Code, below: Path, message: string, details?: Details) => void;
}

export interface Details {
  /** For a value that is not in its field's list: the values that are. */
  readonly choices?: readonly Json[];
  /** For a value that an update may keep wherever it moves, and may not replace with another invalid one. */
  readonly value?: string;
}

/** A rule that only runs some others names them as its `parts`, so that each is run by itself where it is needed. */
export type Rule = ((struct: JsonMap, scope: Scope) => void) & Needs & { readonly parts?: readonly Rule[] };
/** Rules by the name of their Go type, without its API group and version. */
export type GroupRules = Readonly<Record<string, readonly Rule[]>>;
export type Test = ((struct: JsonMap, scope: Scope) => unknown) & Needs;

interface Needs {
  /** In a struct with none of these keys, the rule finds nothing, or the test fails. So it need not be run there. */
  readonly needs?: readonly string[] | undefined;
}

export function needing<T extends Rule | Test>(needs: Needs['needs'], check: T): T {
  return Object.assign(check, { needs });
}

/** The code for a value that is not among those which the model knows. On a later version that is no refusal. */
export const UNLISTED = 'VALUE_NOT_MODELLED';

const codeFor = ({ mayGain }: Format, value: string): Code => (mayGain?.(value) ? UNLISTED : 'INVALID_VALUE');

const isSet = (value: Json | undefined): boolean =>
  value !== undefined && value !== null && value !== '' && !(Array.isArray(value) && value.length === 0);

/** Rules run for every struct of every object, and nearly all name a single field. */
function read(struct: JsonMap, keys: readonly string[]): Json | undefined {
  const value = struct[keys[0] as string];
  return keys.length === 1 || !value ? value : at(struct, ...keys);
}

/** A rule about the value at a dotted path, or about each item if that is a list. */
function each(
  field: string,
  wrong: (value: Json) => boolean,
  report: (path: Path, scope: Scope, value: Json) => void,
): Rule {
  const keys = field.split('.');
  return needing<Rule>(keys.slice(0, 1), (struct, scope) => {
    const value = read(struct, keys);
    if (value === undefined || value === null || value === '') return;
    if (isList(value)) value.forEach((item, index) => wrong(item) && report([...keys, index], scope, item));
    else if (wrong(value)) report(keys, scope, value);
  });
}

function eachInvalid(field: string, message: string, wrong: (value: Json) => boolean): Rule {
  return each(field, wrong, (path, { fault }) => fault('INVALID_VALUE', path, message));
}

export function required(...fields: readonly string[]): Rule {
  const paths = fields.map((field) => field.split('.'));
  return (struct, { fault }) => {
    for (let index = 0; index < paths.length; index++) {
      const keys = paths[index] as string[];
      if (!isSet(read(struct, keys))) fault('REQUIRED', keys, 'is required');
    }
  };
}

/** A problem at a dotted path whenever `wrong` holds for the struct. */
export function refused(code: Code, field: string, message: string, wrong: Test): Rule {
  const keys = field ? field.split('.') : [];
  return needing<Rule>(wrong.needs, (struct, scope) => {
    if (wrong(struct, scope)) scope.fault(code, keys, message);
  });
}

export function invalid(field: string, message: string, wrong: Test): Rule {
  return refused('INVALID_VALUE', field, message, wrong);
}

export function forbidden(field: string, reason: string): Rule {
  return refused('FORBIDDEN_FIELD', field, `cannot be set ${reason}`, has(field));
}

export function when(applies: Test, ...rules: readonly Rule[]): Rule {
  const needs =
    applies.needs ?? (rules.every((rule) => rule.needs) ? rules.flatMap((rule) => rule.needs ?? []) : undefined);
  return needing<Rule>(needs, (struct, scope) => {
    if (applies(struct, scope)) for (let index = 0; index < rules.length; index++) rules[index]?.(struct, scope);
  });
}

/** A check of one container, whose path is below its pod's spec. */
export type ContainerRule = (container: JsonMap, path: Path, spec: JsonMap, scope: Scope) => void;

/** A rule for a pod's spec. Each check runs on the containers that have the field beside it. */
export function inContainers(...checks: readonly (readonly [field: string, check: ContainerRule])[]): Rule {
  const inList = (key: string): Rule =>
    needing<Rule>([key], (spec, scope) =>
      listAt(spec, key).forEach((container, index) => {
        if (!isMap(container)) return;
        const path = [key, index];
        checks.forEach((entry) => container[entry[0]] && entry[1](container, path, spec, scope));
      }),
    );
  return all(...CONTAINER_LISTS.map(inList));
}

const all = (...parts: readonly Rule[]): Rule =>
  Object.assign(
    when(() => true, ...parts),
    { parts },
  );

export const partsOf = (rule: Rule): readonly Rule[] => rule.parts?.flatMap(partsOf) ?? [rule];

/** Whether a field has one of these values. */
export function is(key: string, ...values: readonly Json[]): Test {
  return needing<Test>(values.includes(null) ? undefined : [key], (struct) => values.includes(struct[key] ?? null));
}

export const not =
  (test: Test): Test =>
  (struct, scope) =>
    !test(struct, scope);
/** Whether the field at a dotted path is set. */
export function has(field: string): Test {
  const keys = field.split('.');
  return needing<Test>(keys.slice(0, 1), (struct) => isSet(read(struct, keys)));
}
/** Whether the struct is in an object of this kind. */
export const within =
  (kind: string): Test =>
  (_struct, { outline }) =>
    outline.kind === kind;
/** Whether the server has this feature gate on. */
export const enabled =
  (gate: GateName): Test =>
  (_struct, { gates }) =>
    gates[gate];
export const isNew: Test = (_struct, { creating }) => creating;

export function text(field: string, form: Format): Rule {
  return each(
    field,
    (value) => typeof value === 'string' && !form.test(value),
    (path, { fault }, value) => fault(codeFor(form, stringAt(value)), path, `must be ${form.wanted}`),
  );
}

/** A string of one format while a gate is off, and of a wider one while it is on. */
export function relaxedBy(gate: GateName, field: string, strict: Format, relaxed: Format): Rule {
  const [off, on] = [text(field, strict), text(field, relaxed)];
  return needing<Rule>(on.needs, (struct, scope) => (scope.gates[gate] ? on : off)(struct, scope));
}

/** An IP address or a CIDR that all programs read alike, where the server asks for that. */
export function unambiguous(field: string): Rule {
  return when(
    enabled('StrictIPCIDRValidation'),
    each(
      field,
      (value) => !!whyAmbiguous(stringAt(value)),
      (path, { fault }, value) =>
        fault('INVALID_VALUE', path, whyAmbiguous(stringAt(value)) ?? '', { value: stringAt(value) }),
    ),
  );
}

/** A required string of a format. */
export function named(field: string, form: Format): Rule {
  return all(required(field), text(field, form));
}

function among(field: string, values: readonly string[], code: Code): Rule {
  return each(
    field,
    (value) => !values.includes(stringAt(value)),
    (path, { fault }) => fault(code, path, `must be ${values.join(' or ')}`, { choices: values }),
  );
}

/** All the values that a field has so far, where OpenAPI does not list them. */
export function oneOf(key: string, ...values: readonly string[]): Rule {
  return among(key, values, UNLISTED);
}

/** Of a field's values, the only ones that make sense in this place. */
export function only(field: string, ...values: readonly string[]): Rule {
  return among(field, values, 'INVALID_VALUE');
}

export function between(field: string, least: number, most = Infinity): Rule {
  const message = most === Infinity ? `must be at least ${least}` : `must be from ${least} to ${most}`;
  return eachInvalid(
    field,
    message,
    (value) => (typeof value === 'number' || typeof value === 'bigint') && (value < least || value > most),
  );
}

export function notNegative(...fields: readonly string[]): Rule {
  return all(...fields.map((field) => between(field, 0)));
}

/** A quantity, if there is one, is above zero. */
export function positive(field: string): Rule {
  return eachInvalid(field, 'must be above zero', (value) => (amountOf(value) ?? 1n) <= 0n);
}

export function maxItems(key: string, most: number): Rule {
  const isLong = needing<Test>([key], (struct) => listAt(struct, key).length > most);
  return invalid(key, `can have at most ${most} items`, isLong);
}

/** A port's number, or its name where the field takes one. */
export function port(field: string): Rule {
  return all(between(field, 1, 65_535), named(field, PORT_NAME));
}

/** The keys of a map, and its values unless they are empty. */
export function entries(key: string, keys: Format, values?: Format): Rule {
  return needing<Rule>([key], (struct, { fault }) => {
    const map = struct[key];
    if (!isMap(map)) return;
    for (const name in map) {
      const value = map[name];
      if (!keys.test(name)) fault(codeFor(keys, name), [key, name], `is a key that must be ${keys.wanted}`);
      if (values && value && !values.test(textOf(value)))
        fault('INVALID_VALUE', [key, name], `must be ${values.wanted}`);
    }
  });
}

/** No two items of a list agree in all these fields. Items without the first of them do not count. */
export function unique(list: string, first: string, ...more: readonly string[]): Rule {
  return needing<Rule>([list], (struct, { fault }) => {
    const items = struct[list];
    if (!isList(items) || items.length < 2) return;
    const seen = new Set<Json | undefined>();
    items.forEach((item, index) => {
      const id = more.length ? JSON.stringify([first, ...more].map((key) => at(item, key))) : at(item, first);
      if (at(item, first) && seen.has(id)) fault('DUPLICATE_KEY', [list, index, first], 'is listed more than once');
      seen.add(id);
    });
  });
}

/** No two items of a list of strings or numbers are equal. */
export function uniqueValues(key: string): Rule {
  return (struct, { fault }) => {
    const seen = new Set<Json>();
    for (const [index, item] of listAt(struct, key).entries()) {
      if (seen.has(item)) fault('DUPLICATE_KEY', [key, index], 'is listed more than once');
      seen.add(item);
    }
  };
}

export function atMostOne(...keys: readonly string[]): Rule {
  const choices = new Set(keys);
  // Two keys are set only if one of them is not the first.
  return needing<Rule>(keys.slice(1), (struct, { fault }) => {
    let count = 0;
    for (const key in struct) if (choices.has(key) && isSet(struct[key])) count++;
    if (count < 2) return;
    const [first = '', second = ''] = keys.filter((key) => isSet(struct[key]));
    fault('FORBIDDEN_FIELD', [second], `cannot be set beside ${first}`);
  });
}

export function atLeastOne(...keys: readonly string[]): Rule {
  return refused('REQUIRED', '', `must have ${keys.join(' or ')}`, (struct) => !keys.some((key) => isSet(struct[key])));
}

export function exactlyOne(...keys: readonly string[]): Rule {
  return all(atLeastOne(...keys), atMostOne(...keys));
}
