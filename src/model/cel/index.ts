// CEL as the API server runs it. This module and RE2 are large, so the rest of the model imports only types from here,
// and gets the values from `engines()`.
//
//   const environment = createEnvironment({ minor: 34 }, { object: DYN, authorizer: AUTHORIZER });
//   const program = compile('object.spec.replicas <= 5', environment);
//   if ('error' in program) return program.error;
//   const { value, cost } = program.evaluate({ object: fromJson(object), authorizer: new Unknown('authorizer') });
export { EXPRESSION_BUDGET, OBJECT_BUDGET } from './budget.ts';
export { type Dialect, type Environment, createEnvironment, takesPlainKeywords } from './environment.ts';
export { fromJson, misnamedObjects, toJson } from './json.ts';
export { AUTHORIZER, type AccessCheck, RESOURCE_CHECK, authorizer, resourceCheck } from './library/authorizer.ts';
export { QUANTITY } from './library/quantity.ts';
export { COST_LIMIT_EXCEEDED, type Evaluation, type Program, type Refusal, compile } from './program.ts';
export { compileRegex } from './regex.ts';
export { maxOccurrences, schemaOfType, typeOfSchema } from './schema-types.ts';
export { fromSchema } from './schema-values.ts';
export {
  BOOL,
  type CelType,
  DOUBLE,
  DYN,
  INT,
  NULL,
  STRING,
  TIMESTAMP,
  formatType,
  listType,
  mapType,
  objectType,
  optionalType,
  sameType,
} from './types.ts';
export { CelError, CelList, Failure, LazyObject, Optional, Struct, Unknown, type Value } from './values.ts';
