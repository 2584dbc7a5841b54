// Edits to the text that make js-yaml, a YAML 1.2 parser, agree with the older grammar that Kubernetes has.
import type { YAMLException } from 'js-yaml';

const OLD_BREAK = /[\x85\u2028\u2029]/g;
/** Follows a line or paragraph separator that was given a real line break. It is a noncharacter, so no text has it. */
const ADDED_BREAK = '\ufdd0';
const AFTER_SEPARATOR = /([\u2028\u2029])\ufdd0\n|(?<![ \t])[ \t]*([\u2028\u2029])\ufdd0(?!\n) ?/g;

/** Turns YAML 1.1's other line breaks into real ones. kubectl writes the separators raw, and indents after them. */
export function withPlainBreaks(text: string): string {
  // Three searches for one character are far quicker than one for any of them.
  if (!['\x85', '\u2028', '\u2029'].some((character) => text.includes(character))) return text;
  return text.replace(OLD_BREAK, (character) => (character === '\x85' ? '\n' : `${character}${ADDED_BREAK}\n`));
}

/** Takes the added breaks, or the spaces that they were folded to, out of a scalar again. */
export function withoutAddedBreaks(scalar: string): string {
  return scalar.replace(AFTER_SEPARATOR, '$1$2');
}

/** The text spelled another way, if js-yaml stopped at something that Kubernetes accepts: `"it\'s"` or `[-f, -]`. */
export function respell(text: string, { reason, mark: { position } }: YAMLException): string | undefined {
  const [before, rest] = [text.slice(0, position), text.slice(position)];
  if (reason === 'unknown escape sequence' && rest.startsWith("'")) return before.slice(0, -1) + rest;
  if (reason.includes('flow collection') && /^-[,\]}]/.test(rest)) return `${before}"-"${rest.slice(1)}`;
  return undefined;
}
