// Reads type and constant declarations from Go source. It relies on gofmt's layout, and on Kubernetes' convention that
// API types use no generics and no anonymous structs.
import { readFileSync, readdirSync } from 'node:fs';
import { join } from 'node:path';

/** The `+name=value` comment lines above a declaration, without the plus. */
export type Markers = readonly string[];

/** A type or a value as a declaration spells it, with the imports of its file, by which a name such as `metav1.Time` is found. */
export interface GoRef {
  readonly text: string;
  readonly imports: ReadonlyMap<string, string>;
  /** The import path of the package that holds the declaration. */
  readonly from: string;
}

export interface GoField {
  readonly type: GoRef;
  readonly tags: Readonly<Record<string, string>>;
  readonly markers: Markers;
}

export interface GoType {
  readonly markers: Markers;
  /** Set for a struct. */
  readonly fields?: readonly GoField[];
  /** Set for any other type. */
  readonly underlying?: GoRef;
}

export interface GoConstant {
  /** Empty where the declaration names none. */
  readonly type: string;
  /** A quoted string, or the name of another constant. */
  readonly value: GoRef;
}

export interface GoPackage {
  readonly types: ReadonlyMap<string, GoType>;
  readonly constants: ReadonlyMap<string, GoConstant>;
}

/** The declarations in the files of one folder. `from` is its import path. */
export function readGoPackage(folder: string, from: string): GoPackage {
  const types = new Map<string, GoType>();
  const constants = new Map<string, GoConstant>();
  for (const file of readdirSync(folder).filter((name) => name.endsWith('.go') && !/_test\.go$|generated/.test(name))) {
    const source = readFileSync(join(folder, file), 'utf8');
    const imports = importsOf(source);
    const ref = (text: string): GoRef => ({ text, imports, from });
    for (const [, comments = '', name = '', body, other = ''] of source.matchAll(TYPE)) {
      const markers = markersIn(comments);
      types.set(
        name,
        body === undefined ? { markers, underlying: ref(other) } : { markers, fields: fieldsIn(body, ref) },
      );
    }
    for (const [, name = '', type, conversion = '', value = ''] of source.matchAll(CONSTANT))
      constants.set(name, { type: type ?? conversion, value: ref(value) });
  }
  return { types, constants };
}

const TYPE = /^((?:\/\/.*\n|\n)*)type (\w+) (?:struct \{\n([^]*?)^\}|(?:= )?(\S+))/gm;
const FIELD = /^((?:\t\/\/.*\n|\n)*)\t(?:\w+ +)?([^\s/]+) +`(.*?)`/gm;
/** Both `A Kind = "a"` and `A = Kind("a")`. */
const CONSTANT = /^(?:const |\t)(\w+) +([\w.]+)? *= (?:(\w+)\()?(".*?"|[\w.]+)/gm;

function importsOf(source: string): Map<string, string> {
  const found = source.matchAll(/^(?:import |\t)(?:(\w+) )?"(k8s\.io\/(?:.*\/)?(.*))"$/gm);
  return new Map([...found].map(([, alias, path = '', last = '']) => [alias ?? last, path]));
}

const markersIn = (comments: string): Markers =>
  [...comments.matchAll(/\/\/ *\+(.*)/g)].map(([, text = '']) => text.trim());

function fieldsIn(body: string, ref: (text: string) => GoRef): GoField[] {
  return [...body.matchAll(FIELD)].map(([, comments = '', type = '', tags = '']) => ({
    type: ref(type),
    tags: Object.fromEntries([...tags.matchAll(/(\w+):"(.*?)"/g)].map(([, key = '', value = '']) => [key, value])),
    // Markers that a blank line sets apart belong to a field that was taken out.
    markers: markersIn(comments.replace(/^[^]*(?:^|\n)\n/, '')),
  }));
}

/** The values of the markers with this name. A marker without a value gives an empty string. */
export function marked(markers: Markers, name: string): string[] {
  return markers.flatMap((one) => (one === name || one.startsWith(`${name}=`) ? [one.slice(name.length + 1)] : []));
}
