import { splitFlag } from './command-line.ts';
import type { Launch } from './launch.ts';

const MASK = '***';
const MAX_LINES = 12;
const MAX_WIDTH = 400;
/** The ways in which Go programs quote a value. YAML errors truncate the value, so it cannot be found by its text. */
const QUOTED = /`[^]*?`(?= into |$)|`[^`]*`|"(?:[^"\\]|\\.)*"|(?<!\w)'[^'\n]*'/gm;
const WORD = /[^\s"'`,;:=@()[\]{}]+/g;

/** Masks the values that a launch took from Secrets. A message may quote one as part of a flag's name or a key. */
export function withoutSecrets(message: string, launch: Launch): string {
  return secretsOf(launch)
    .filter((secret) => secret.length > 3)
    .reduce((text, secret) => text.replaceAll(secret, MASK), message);
}

function secretsOf({ args, file }: Launch): string[] {
  return [...args, ...(file ? [file] : [])].flatMap((part) => part.secrets);
}

/** A program's error output with its input masked: all quoted text, and every word of any value. */
export function scrubMessage(stderr: string, launch: Launch): string {
  const { args, file } = launch;
  const values = [
    ...secretsOf(launch),
    ...args.map(({ text }) => (splitFlag(text) ? (splitFlag(text)?.value ?? '') : text)),
    ...(file?.text.split('\n') ?? []).map((line) => line.replace(/^[\s-]*(?:#.*|[\w.-]+:(?=\s|$))/, '')),
  ];
  // A short number is more likely to be the line of the error than a secret.
  const words = new Set(values.flatMap((value) => value.match(WORD) ?? []).filter((word) => !/^\d{1,3}$/.test(word)));
  const lines = withoutSecrets(stderr, launch)
    .replace(QUOTED, MASK)
    .replace(WORD, (word) => (words.has(word) || words.has(word.replace(/\.$/, '')) ? MASK : word))
    .split(/\r?\n/)
    .filter((line) => line.trim());
  // Both ends are kept: a bad flag is named before a page of usage, and a container's error after the download log.
  const shown =
    lines.length > MAX_LINES ? [...lines.slice(0, MAX_LINES / 2), '…', ...lines.slice(-MAX_LINES / 2)] : lines;
  return shown.map((line) => `  ${line.slice(0, MAX_WIDTH)}`).join('\n');
}
