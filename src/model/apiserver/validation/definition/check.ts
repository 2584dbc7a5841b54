// The checks on a CRD that need its schemas or the live CRD. Those on its other fields are in ../crd.ts.
import type { Path } from '../../../fields/path.ts';
import type { Problem } from '../../../merge/conform.ts';
import { type Json, type JsonMap, at, equal, isMap, listAt, mapAt, stringAt } from '../../../object/value.ts';
import { isEstablished } from '../../../schema/crd.ts';
import type { Definition } from '../../../schema/openapi.ts';
import { decodeBytes } from '../../../text/base64.ts';
import { type Context, noticeOf } from '../../context.ts';
import { fieldPathOf } from '../custom/compile-rule.ts';
import type { Verdict } from '../custom/rules.ts';
import { defaultProblems } from './defaults.ts';
import { UNKNOWN_FUNCTION, expressionProblems, expressionsIn } from './expressions.ts';
import { type SchemaProblem, type Waivable, structureProblems } from './structure.ts';

const SCHEMA = ['schema', 'openAPIV3Schema'];
const versionsOf = (crd: JsonMap | undefined): readonly Json[] => listAt(crd, 'spec', 'versions');
const schemaOf = (version: Json | undefined): Json | undefined => at(version, ...SCHEMA);

/** The problems of a decoded CRD. A schema that the live CRD already has for that version is not judged again. */
export function checkDefinition(
  crd: JsonMap,
  { resource: { minor, gates }, catalog, live, skipsExpressions }: Context,
): Verdict {
  const checks = { minor, gates, patterns: !skipsExpressions };
  const liveSchemas = versionsOf(live).map(schemaOf).filter(isMap);
  const shapeProblems = (schema: JsonMap, path: Path): SchemaProblem[] => {
    const found = structureProblems(schema, path, checks.patterns);
    const isStructural = found.every(({ waivable }) => waivable && waivable !== 'structural');
    return isStructural ? [...found, ...defaultProblems(schema as Definition, path, checks)] : found;
  };
  let waived: ReadonlySet<Waivable | undefined> | undefined;
  const isWaived = ({ waivable }: SchemaProblem): boolean => {
    if (!waivable || (waivable === 'structural' && at(crd, 'spec', 'preserveUnknownFields') !== true)) return false;
    return (waived ??= new Set(liveSchemas.flatMap((one) => shapeProblems(one, [])).map((one) => one.waivable))).has(
      waivable,
    );
  };
  let stored: ReadonlySet<string> | undefined;
  const isNew = (source: string): boolean =>
    !(stored ??= new Set((liveSchemas as Definition[]).flatMap(expressionsIn))).has(source);

  const judged: JsonMap[] = [];
  const problems = versionsOf(crd).flatMap((version, index): readonly Problem[] => {
    const [schema, path] = [schemaOf(version), ['spec', 'versions', index]];
    if (!isMap(schema)) return [];
    const own = [...rootProblems(version, path), ...selectableProblems(version, path)];
    const former = versionsOf(live).find((one) => at(one, 'name') === at(version, 'name'));
    if ([schemaOf(former), ...judged].some((one) => equal(one, schema))) return own;
    judged.push(schema);
    const all = shapeProblems(schema, [...path, ...SCHEMA]);
    const faults = all.filter((one) => !isWaived(one));
    if (faults.length || skipsExpressions || all.some(({ waivable }) => waivable === 'structural'))
      return [...own, ...faults];
    return [
      ...own,
      ...expressionProblems(schema as Definition, [...path, ...SCHEMA], { minor, isNew, newer: catalog.newer }),
    ];
  });
  const doubt = (problem: Problem): Problem => ({
    ...problem,
    message: `in Kubernetes 1.${minor} ${problem.message}; ${catalog.kubeVersion} may take it`,
  });
  return {
    problems: [
      ...problems.filter(({ code }) => code !== UNKNOWN_FUNCTION),
      ...(live && gates.CRDCABundleValidation ? caBundleProblems(crd, live) : []),
    ],
    warnings: [],
    caveats: problems
      .filter(({ code }) => code === UNKNOWN_FUNCTION)
      .map(doubt)
      .map(noticeOf),
  };
}

/** With a status subresource the server validates the status alone, so the root may not tie it to the rest. */
const NOT_BESIDE_STATUS = [
  'allOf',
  'anyOf',
  'oneOf',
  'not',
  'enum',
  'default',
  'minProperties',
  'maxProperties',
  'x-kubernetes-embedded-resource',
  'x-kubernetes-int-or-string',
  'x-kubernetes-map-type',
];

function rootProblems(version: Json, path: Path): Problem[] {
  if (!at(version, 'subresources', 'status')) return [];
  const message = 'cannot be set at the root of the schema if the status subresource is enabled';
  return NOT_BESIDE_STATUS.filter((key) => (at(schemaOf(version), key) ?? null) !== null).map((key) => ({
    code: 'FORBIDDEN_FIELD',
    path: [...path, ...SCHEMA, key],
    message,
  }));
}

function selectableProblems(version: Json, path: Path): Problem[] {
  return listAt(version, 'selectableFields').flatMap((field, index) => {
    const text = stringAt(field, 'jsonPath');
    const found = text.includes('[') ? undefined : fieldPathOf(text, mapAt(schemaOf(version)) as Definition);
    const isScalar = ['string', 'boolean', 'integer'].includes(found?.schema.type ?? '');
    const message = 'must be a path in dot notation to a string, boolean or integer of the schema, outside metadata';
    return isScalar && found?.keys[0] !== 'metadata'
      ? []
      : [{ code: 'INVALID_VALUE', path: [...path, 'selectableFields', index, 'jsonPath'], message }];
  });
}

const CA_BUNDLE = ['spec', 'conversion', 'webhook', 'clientConfig', 'caBundle'];

/** A placeholder is taken until the CRD is established, and from then on only in place of another. */
function caBundleProblems(crd: JsonMap, live: JsonMap): Problem[] {
  const isBad = (one: JsonMap): boolean => !!at(one, ...CA_BUNDLE) && !holdsCertificate(stringAt(one, ...CA_BUNDLE));
  const message =
    'must hold a certificate in PEM now that the CRD is established; leave it out if a controller injects it';
  return isBad(crd) && !isBad(live) && isEstablished(live) ? [{ code: 'INVALID_VALUE', path: CA_BUNDLE, message }] : [];
}

/** Whether a PEM block has a certificate's outer form: one DER sequence of the length that it states. */
function holdsCertificate(base64: string): boolean {
  const blocks = (decodeBytes(base64) ?? '').matchAll(
    /^-----BEGIN CERTIFICATE-----[ \t]*\r?\n([^-]*)^-----END CERTIFICATE-----/gm,
  );
  return [...blocks].some(([, body = '']) => {
    const der = decodeBytes(body) ?? '';
    const byte = (index: number): number => der.charCodeAt(index);
    const length = byte(1) === 0x82 ? 4 + byte(2) * 256 + byte(3) : byte(1) === 0x81 ? 3 + byte(2) : -1;
    return byte(0) === 0x30 && length === der.length;
  });
}
