import { Option } from 'commander';

/** A flag that may be given several times. Its value is a list, or undefined when it was not given. */
export function repeatable(flags: string, description: string): Option {
  return new Option(flags, description).argParser((value, earlier?: readonly string[]) => [...(earlier ?? []), value]);
}

export function filenameFlag(): Option {
  return repeatable('-f, --filename <source>', 'manifests: a file, a folder, or - for stdin (repeatable)');
}
