import { RE2JS, RE2JSException } from 're2js';

const MAX_REMEMBERED = 2000;
const compiled = new Map<string, RE2JS | string>();

/** A regular expression in Go's syntax, which matches in linear time; or Go's reason why the text is not one. */
export function compileRegex(pattern: string): RE2JS | string {
  let found = compiled.get(pattern);
  if (found === undefined) {
    try {
      found = RE2JS.compile(pattern);
    } catch (error) {
      if (!(error instanceof RE2JSException)) throw error;
      found = error.message;
    }
    if (compiled.size >= MAX_REMEMBERED) compiled.clear();
    compiled.set(pattern, found);
  }
  return found;
}
