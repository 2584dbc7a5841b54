// CEL's own conformance cases. Where Kubernetes' CEL is known to differ from the specification, the case is skipped
// with the reason, and must still fail, so that a skip cannot outlive its cause.
import { tests } from '@bufbuild/cel-spec/testdata/conformance.js';
import { describe, expect, test } from 'vitest';
import { check } from '../../../src/model/cel/check.ts';
import { toClosure } from '../../../src/model/cel/closures.ts';
import { DYN, createEnvironment } from '../../../src/model/cel/index.ts';
import { parse } from '../../../src/model/cel/parse.ts';
import { CompileError } from '../../../src/model/cel/syntax.ts';
import { BuiltMap, CelError, CelList, CelMap, TypeValue, Uint, type Value } from '../../../src/model/cel/values.ts';

const ABSENT_SUITES: Record<string, string> = {
  bindings_ext: 'Kubernetes has no cel.bind',
  block_ext: 'Kubernetes has no cel.block',
  encoders_ext: 'Kubernetes has no base64',
  math_ext: 'Kubernetes has no math',
  dynamic: 'protobuf messages',
  enums: 'protobuf enums',
  proto2: 'protobuf messages',
  proto2_ext: 'protobuf messages',
  proto3: 'protobuf messages',
  unknowns: 'the suite has no cases',
  wrappers: 'protobuf messages',
};

function whyInapplicable(one: any): string | undefined {
  if (/TestAllTypes|google\.protobuf\.\w+\s*\{|objectValue|messageType/.test(JSON.stringify(one)))
    return 'protobuf messages';
  if (one.container) return 'Kubernetes sets no container';
  if (one.checkOnly) return 'declares functions or types of its own, and has no value';
  return undefined;
}

const DIFFERENCES: [RegExp, string][] = [
  [
    /unbound_is_runtime_error|receiver_function_names|logic.*(mixed_type|short_circuit_type)|(eq|ne)_(list_elem_)?mixed_types$|not_eq_list_length/,
    'needs the type checker off, and Kubernetes always checks',
  ],
  [/map_bad_key_type_(or_true|and_false)/, 'the server refuses a constant index of such a type when it compiles'],
  [/quoted_map_fields/, 'Kubernetes does not switch on quoted field names'],
  [/map_key_float|map_value_repeat_key/, "Go's CEL takes any key in a map literal, also twice"],
  [/map_null_entry_no_such_key|map_present_key_invalid_field/, "Go's CEL finds no field in a scalar, without an error"],
  [/indexof_out_of_range/, "Go's CEL gives -1 for a start beyond the end"],
  [
    /format\/(scientific|default precision for sci|(positive|negative) infinity|NaN support for dec|(list|map) support|dyntype (NaN|support for (sci|lists|maps)))/,
    'Kubernetes keeps to version 2 of format()',
  ],
];

function valueOf(written: any): Value {
  const [[kind, value]] = Object.entries<any>(written) as [[string, any]];
  if (kind === 'int64Value') return BigInt(value);
  if (kind === 'uint64Value') return new Uint(BigInt(value));
  if (kind === 'doubleValue') return Number(value);
  if (kind === 'bytesValue') return new Uint8Array(Buffer.from(value, 'base64'));
  if (kind === 'typeValue') return new TypeValue(value);
  if (kind === 'listValue') return new CelList((value.values ?? []).map(valueOf));
  if (kind === 'mapValue')
    return new BuiltMap((value.entries ?? []).map((one: any) => [valueOf(one.key), valueOf(one.value)]));
  return kind === 'nullValue' ? null : value;
}

function comparable(value: Value): unknown {
  if (value instanceof CelError) return 'an error';
  if (value instanceof CelList) return value.items.map(comparable);
  return value instanceof CelMap ? new Map(value.keys().map((key) => [key, comparable(value.get(key)!)])) : value;
}

/** Lists that mix types are everywhere in these cases, so Kubernetes' check on literals is left out. */
function evaluate({ expr, bindings = {} }: any): Value {
  const names = Object.keys(bindings);
  const environment = createEnvironment({ minor: 34 }, Object.fromEntries(names.map((name) => [name, DYN])));
  try {
    const { tree, errors } = check(parse(expr, environment), environment);
    if (errors[0]) throw errors[0];
    const variables = Object.fromEntries(names.map((name) => [name, valueOf(bindings[name].value)]));
    return toClosure(tree, environment)({ variables, locals: [], cost: 0 });
  } catch (error) {
    if (error instanceof CompileError) return new CelError(error.message);
    throw error;
  }
}

describe.each(tests.suites!.filter(({ name }) => !ABSENT_SUITES[name]))('$name', ({ name: suite, suites = [] }) => {
  for (const { name: section, tests: cases = [] } of suites) {
    for (const { original } of cases) {
      const one: any = original;
      const name = `${suite}/${section}/${one.name}`;
      const inapplicable = whyInapplicable(one);
      const difference = DIFFERENCES.find(([names]) => names.test(name))?.[1];
      if (inapplicable) test.skip(`${name}: ${inapplicable}`);
      else
        (difference ? test.fails : test)(`${name}: ${difference ?? one.expr.slice(0, 120)}`, () => {
          const result = one.value ?? one.typedResult?.result;
          const wanted = one.evalError ? 'an error' : result ? comparable(valueOf(result)) : true;
          expect(comparable(evaluate(one))).toEqual(wanted);
        });
    }
  }
});
