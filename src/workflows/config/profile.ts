import type { Json, JsonMap } from '../../model/object/value.ts';

/**
 * What is special to one application. The rest of this layer assumes only a Go program that reads a YAML file,
 * lets flags override it, and can print the result. A field is named by its keys, joined with dots.
 */
export interface Profile {
  readonly name: string;
  /** Matches the repository of the application's own images, with or without a registry. */
  readonly repository: RegExp;
  /** The program's file name, which is also the last part of the repository of a mirrored image. */
  readonly program: string;
  /** The image that supplies the defaults when no other is named. */
  readonly defaultImage: string;
  /** Flag names, without the dash. */
  readonly flags: {
    readonly file: string;
    readonly expandEnv: string;
    readonly print: string;
    /** Flags that take a value and set no field. */
    readonly withoutField: readonly string[];
    /** Flags whose value is printed as `mask`. */
    readonly secret: RegExp;
  };
  /** What the program prints in place of a secret. */
  readonly mask: string;
  /** Whether the release in this image takes the line breaks out of each variable that it expands in its file. */
  readonly stripsNewlines: (image: string) => boolean;
  /** The facts that a descriptor lacks, for the release whose descriptor has these top-level keys. */
  readonly facts: (topLevelKeys: readonly string[]) => Facts;
}

export interface Facts {
  /** Printed defaults that the descriptor leaves out or gets wrong. */
  readonly defaults: readonly (readonly [field: RegExp, value: Json])[];
  readonly secrets: RegExp;
  /** Durations written as Prometheus does (`1w`), not as Go does (`168h0m0s`). */
  readonly prometheusDurations: RegExp;
  /** Integers written as a size (`1MiB`). */
  readonly sizes: RegExp;
  /** Blocks that are printed only once something in them is set. */
  readonly optionalBlocks: RegExp;
  /** The defaults of a list's items, by the descriptor's name for the list's type. */
  readonly itemDefaults: ReadonlyMap<string, JsonMap>;
  /** Blocks that take what is set in another block, unless they set it themselves. */
  readonly inherited: readonly { readonly from: string; readonly to: string }[];
  /** Whether a null in the file gives a scalar or a block its zero value, or leaves the default. */
  readonly nullIsZero: boolean;
  readonly refusesEmptyFile: boolean;
}
