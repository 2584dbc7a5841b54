import { type Changes, changesIn } from './changes.ts';
import { AUTHORIZER_FUNCTIONS, SELECTOR_FUNCTIONS } from './library/authorizer.ts';
import { CONVERSIONS } from './library/conversions.ts';
import { formatFunctions } from './library/format.ts';
import { INDEXING } from './library/indexing.ts';
import { INCLUDES_FUNCTIONS, KUBERNETES_LIST_FUNCTIONS, LIST_FUNCTIONS, SET_FUNCTIONS } from './library/lists.ts';
import { NAMED_FORMAT_FUNCTIONS } from './library/named-formats.ts';
import { CIDR, IP, networkFunctions } from './library/network.ts';
import { OPERATORS, equalityOperators } from './library/operators.ts';
import { OPTIONAL_FUNCTIONS, OPTIONAL_LIST_FUNCTIONS } from './library/optionals.ts';
import { type Overload, withoutKubernetesPrice } from './library/overload.ts';
import { quantityFunctions } from './library/quantity.ts';
import { SEMVER_FUNCTIONS } from './library/semver.ts';
import { JSON_PATCH_FUNCTIONS, STRING_FUNCTIONS, searchFunctions } from './library/strings.ts';
import { DURATION_OF_INT, TIME_FUNCTIONS } from './library/time.ts';
import { urlFunctions } from './library/url.ts';
import { type Macros, BINDING_MACROS, SORT_MACROS, STANDARD_MACROS, TWO_VARIABLE_MACROS } from './macros.ts';
import {
  type CelType,
  DYN,
  NULL,
  ORDERED,
  STRING,
  listType,
  mapType,
  objectType,
  optionalType,
  typeType,
} from './types.ts';

interface Addition {
  /** The minor version that first evaluates it. A new expression may use it one version later. */
  readonly since: number;
  /** Set for what came with an upgrade of CEL itself, and so could be used in new expressions at once. */
  readonly atOnce?: true;
  readonly functions?: readonly (readonly Overload[])[];
  readonly macros?: Macros;
  readonly types?: readonly CelType[];
}

/** What each version of Kubernetes adds to CEL. */
const additions = (changes: Changes): readonly Addition[] => [
  {
    since: 0,
    functions: [
      OPERATORS,
      equalityOperators(changes),
      INDEXING,
      CONVERSIONS,
      TIME_FUNCTIONS,
      changes.refusesDurationOfInt ? [] : [DURATION_OF_INT],
      OPTIONAL_FUNCTIONS,
      KUBERNETES_LIST_FUNCTIONS,
      STRING_FUNCTIONS,
      searchFunctions(changes),
      urlFunctions(changes),
      quantityFunctions(changes),
      AUTHORIZER_FUNCTIONS,
    ],
    macros: STANDARD_MACROS,
    types: [...ORDERED, NULL, listType(DYN), mapType(DYN, DYN), typeType(DYN)],
  },
  { since: 29, functions: [formatFunctions(changes), SET_FUNCTIONS] },
  { since: 30, functions: [networkFunctions(changes)], types: [IP, CIDR] },
  { since: 31, functions: [NAMED_FORMAT_FUNCTIONS, SELECTOR_FUNCTIONS] },
  { since: 31, atOnce: true, types: [optionalType(DYN)] },
  { since: 32, macros: TWO_VARIABLE_MACROS },
  { since: 33, functions: [SEMVER_FUNCTIONS] },
  { since: 33, atOnce: true, functions: [OPTIONAL_LIST_FUNCTIONS] },
  { since: 34, functions: [LIST_FUNCTIONS], macros: SORT_MACROS },
  { since: 37, functions: [INCLUDES_FUNCTIONS] },
];

export interface Dialect {
  /** The 34 of Kubernetes 1.34. */
  readonly minor: number;
  /** Whether the expression is being written, not one that is stored. It is then held to the version before. */
  readonly isNew?: boolean;
  /** Whether it is of a policy or a webhook, and not of a CRD. */
  readonly inAdmission?: boolean;
  /** Whether it is a mutation, which may build `Object{…}` and `JSONPatch{…}`, and call `jsonpatch.escapeKey`. */
  readonly mutates?: boolean;
  /** Whether it may use `cel.bind`, as a selector of devices may. */
  readonly binds?: boolean;
}

interface Library {
  readonly changes: Changes;
  /** Whether a duration, a timestamp or a pattern that is written out must be readable for it to compile. */
  readonly checksArguments: boolean;
  readonly functions: ReadonlyMap<string, readonly Overload[]>;
  readonly macros: Macros;
  readonly typeNamed: (name: string) => CelType | undefined;
}

/** All that an expression may refer to. */
export interface Environment extends Library {
  readonly variables: ReadonlyMap<string, CelType>;
}

const levelOf = ({ minor, isNew }: Dialect): number => (isNew ? minor - 1 : minor);

/** Whether a field that is named after a keyword, such as `namespace`, may be written without escaping. */
export const takesPlainKeywords = (dialect: Dialect): boolean => levelOf(dialect) >= 31;

const JSON_PATCH = objectType('JSONPatch', { op: STRING, path: STRING, from: STRING, value: DYN });

function mutationType(name: string): CelType | undefined {
  if (name === JSON_PATCH.name) return JSON_PATCH;
  return name === 'Object' || name.startsWith('Object.') ? objectType(name, () => DYN) : undefined;
}

function libraryOf(dialect: Dialect): Library {
  const changes = changesIn(dialect.minor);
  const added = additions(changes).filter(({ since, atOnce }) => since <= (atOnce ? dialect.minor : levelOf(dialect)));
  const overloads = [...added.flatMap((one) => one.functions ?? []), dialect.mutates ? JSON_PATCH_FUNCTIONS : []];
  const functions = new Map<string, readonly Overload[]>();
  const isUnpriced = dialect.inAdmission && !changes.pricesPolicies;
  for (const one of overloads.flat())
    functions.set(one.name, [...(functions.get(one.name) ?? []), isUnpriced ? withoutKubernetesPrice(one) : one]);
  const types = new Map(added.flatMap((one) => one.types ?? []).map((type) => [type.name, type]));
  return {
    changes,
    checksArguments: levelOf(dialect) >= 29,
    functions,
    macros: new Map([...added.flatMap((one) => [...(one.macros ?? [])]), ...(dialect.binds ? BINDING_MACROS : [])]),
    typeNamed: (name) => types.get(name) ?? (dialect.mutates ? mutationType(name) : undefined),
  };
}

const libraries = new Map<string, Library>();

/** Kubernetes' environment with these variables. A name may have dots in it, as `authorizer.requestResource` has. */
export function createEnvironment(dialect: Dialect, variables: Readonly<Record<string, CelType>>): Environment {
  const key = JSON.stringify(dialect);
  const library = libraries.get(key) ?? libraryOf(dialect);
  libraries.set(key, library);
  return { ...library, variables: new Map(Object.entries(variables)) };
}
