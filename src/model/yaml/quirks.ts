// js-yaml parses YAML 1.2. These edits to the text make it agree with the YAML 1.1 grammar of Kubernetes.
import type { YAMLException } from 'js-yaml';

const OLD_BREAK = /[\x85\u2028\u2029]/g;
/** Marks a line feed that was added after U+2028 or U+2029. It is a noncharacter, so no real text has it. */
const ADDED_BREAK = '\ufdd0';
const AFTER_SEPARATOR = /([\u2028\u2029])\ufdd0\n|(?<![ \t])[ \t]*([\u2028\u2029])\ufdd0(?!\n) ?/g;

/** Turns YAML 1.1's other line breaks into line feeds. kubectl writes U+2028 and U+2029 raw, and indents after them. */
export function withPlainBreaks(text: string): string {
  // Three searches for one character are far quicker than one for any of them.
  if (!['\x85', '\u2028', '\u2029'].some((character) => text.includes(character))) return text;
  return text.replace(OLD_BREAK, (character) => (character === '\x85' ? '\n' : `${character}${ADDED_BREAK}\n`));
}

/** Removes the added line feeds, or the spaces that they were folded to, from a parsed scalar. */
export function withoutAddedBreaks(scalar: string): string {
  return scalar.replace(AFTER_SEPARATOR, '$1$2');
}

/** Rewrites syntax that Kubernetes accepts and js-yaml has refused: `"it\'s"` or `[-f, -]`. Undefined for other errors. */
export function respell(text: string, { reason, mark: { position } }: YAMLException): string | undefined {
  const [before, rest] = [text.slice(0, position), text.slice(position)];
  if (reason === 'unknown escape sequence' && rest.startsWith("'")) return before.slice(0, -1) + rest;
  if (reason.includes('flow collection') && /^-[,\]}]/.test(rest)) return `${before}"-"${rest.slice(1)}`;
  return undefined;
}
