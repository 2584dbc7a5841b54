import { FieldwiseError } from '../../model/errors/errors.ts';
import { closest } from '../../model/text/suggest.ts';
import { goBoolean } from '../../model/yaml/go-text.ts';

interface GoFlag {
  /** A `list` may be given several times. Of a repeated `string`, the last counts. */
  readonly type: 'string' | 'list' | 'boolean';
  readonly help: string;
  /** Without it the program prints its usage and exits 1. */
  readonly required?: boolean;
}
export type GoFlags = Readonly<Record<string, GoFlag>>;

interface ValueTypes {
  readonly string: string;
  readonly list: readonly string[];
  readonly boolean: boolean;
}
/** A flag that was not given is an empty string, an empty list or false. */
export type GoValues<Flags extends GoFlags> = { readonly [Name in keyof Flags]: ValueTypes[Flags[Name]['type']] };

interface GoArguments<Flags extends GoFlags> {
  readonly values: GoValues<Flags>;
  /** Everything from the first word that is not a flag. */
  readonly rest: readonly string[];
  readonly help: boolean;
}

const UNSET: ValueTypes = { string: '', list: [], boolean: false };

/** Reads arguments as Go programs do: one dash or two, `-name value` or `-name=value`, and booleans only with `=`. */
export function parseGoFlags<Flags extends GoFlags>(args: readonly string[], flags: Flags): GoArguments<Flags> {
  const values = Object.fromEntries(Object.entries(flags).map(([name, { type }]) => [name, UNSET[type]]));
  const rest = [...args];
  const result = (help: boolean): GoArguments<Flags> => ({ values: values as GoValues<Flags>, rest, help });
  while (/^-./s.test(rest[0] ?? '')) {
    const word = rest.shift() as string;
    if (word === '--') break;
    const [, name = '', inline] = /^--?([^=]*)(?:=(.*))?$/s.exec(word) ?? [];
    const flag = Object.hasOwn(flags, name) ? flags[name] : undefined;
    if (!flag && (name === 'h' || name === 'help')) return result(true);
    if (!flag) {
      const meant = closest(name, Object.keys(flags));
      throw new FieldwiseError('BAD_FLAG', `unknown flag -${name}`, { hint: meant && `Did you mean -${meant}?` });
    }
    const value = inline ?? (flag.type === 'boolean' ? 'true' : rest.shift());
    if (value === undefined) throw new FieldwiseError('BAD_FLAG', `-${name} needs a value`);
    if (flag.type === 'list') values[name] = [...(values[name] as readonly string[]), value];
    else values[name] = flag.type === 'boolean' ? parseBoolean(name, value) : value;
  }
  return result(false);
}

function parseBoolean(name: string, text: string): boolean {
  const value = goBoolean(text);
  if (value === undefined) throw new FieldwiseError('BAD_FLAG', `-${name} takes true or false`);
  return value;
}

/** The flags and their help, a line each. */
export function describeGoFlags(flags: GoFlags): string {
  const rows = Object.entries(flags).map(([name, { type, help }]) => ({
    spelling: type === 'boolean' ? `-${name}` : `-${name} VALUE`,
    help: type === 'list' ? `${help} (repeatable)` : help,
  }));
  const width = Math.max(...rows.map(({ spelling }) => spelling.length));
  return rows.map(({ spelling, help }) => `  ${spelling.padEnd(width)}  ${help}\n`).join('');
}
