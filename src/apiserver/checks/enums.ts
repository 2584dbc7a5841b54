// Fields that take one of a list of values. A version after the model's may have added to the list.
import { type Path, formatPath } from '../../fields/path.ts';
import { type Json, type JsonMap, isList, stringAt } from '../../manifest/value.ts';
import type { Problem } from '../../merge/conform.ts';
import type { Catalog } from '../../schema/catalog.ts';
import { listedValues } from '../../schema/openapi.ts';
import type { Type } from '../../schema/type.ts';
import { type Rule, UNLISTED } from './rules.ts';

const isAmong = (value: Json | undefined, values: readonly Json[]): boolean =>
  isList(value) ? value.every((item) => values.includes(item)) : values.includes(value ?? null);

const mustBe = (values: readonly Json[]): string =>
  `must be ${[...new Set(values.map((one) => stringAt(one)))].filter(Boolean).join(' or ')}`;

/** A rule for each field of a struct whose schema lists its values. */
export function enumRules({ definition, map }: Type): Rule[] {
  return Object.entries(definition.properties ?? {}).flatMap(([key, property]): Rule[] => {
    const [listed, { modelled }] = [listedValues(property), property];
    if (!listed) return [];
    // An empty text is no value, unless a pointer tells it from none. The server lets one such pointer off.
    const mayBeEmpty = !map?.fields.get(key)?.pointer || key === 'reclaimPolicy';
    return [
      (struct, { newer, fault }) => {
        const value = struct[key];
        if (value === undefined || value === null || (value === '' && mayBeEmpty)) return;
        if (!isAmong(value, listed)) fault(UNLISTED, [key], mustBe(listed));
        // A schema also lists the values of features that are off.
        else if (newer && modelled && !isAmong(value, modelled)) fault(UNLISTED, [key], mustBe(modelled));
      },
    ];
  });
}

/** Whether the server may take a field's value although the model does not know it. A cluster's own list is final. */
export function mayBeNew(struct: JsonMap, key: string, { definition }: Type, { newer, outgrown }: Catalog): boolean {
  const listed = outgrown ? undefined : listedValues(definition.properties?.[key]);
  return newer && (!listed || isAmong(struct[key], listed));
}

/** The path of the map that has the field at a path, or the list that has the item. */
const holderOf = (path: Path): Path =>
  path.slice(
    0,
    Math.max(
      0,
      path.findLastIndex((step) => typeof step === 'string'),
    ),
  );

/** Problems less those beside a value that may be new, since such a value may ask other things of its struct. */
export function withoutConsequences(problems: readonly Problem[]): readonly Problem[] {
  const unlisted = problems.filter(({ code }) => code === UNLISTED);
  const holders = new Set(unlisted.map(({ path }) => formatPath(holderOf(path))));
  const isBeside = (path: Path): boolean => [path, holderOf(path)].some((one) => holders.has(formatPath(one)));
  return problems.filter(({ code, path }) => code === UNLISTED || !isBeside(path));
}
