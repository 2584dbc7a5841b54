import { type LoadOptions, parseRules } from '../workflows/rules/load.ts';
import type { Rule } from '../workflows/rules/rule.ts';
import { readText } from './files/read.ts';

/** The rules of several files, in the order given. */
export async function readRules(files: readonly string[], options?: LoadOptions): Promise<Rule[]> {
  const rules: Rule[][] = [];
  for (const file of files) rules.push(parseRules(await readText(file), file, options));
  return rules.flat();
}
