// Flux's post-build substitution, which takes a part of Bash's syntax.
import { FieldwiseError } from '../../../model/errors/errors.ts';
import { trimWildcards } from '../glob.ts';

/** Gives a variable's value. `hasDefault` tells whether the text has another value for it. */
export type Variables = (name: string, hasDefault: boolean) => string;

const START = /\$\{(#?)([\p{L}\p{N}_]+)(:[-=?+]|[:=]|\^\^?|,,?|##?|%%?|\/[/#%]?|)/uy;
const MAX_DEPTH = 50;
const MAX_LENGTH = 16 * 1024 * 1024;

/** A text with each `${…}` replaced. `$NAME` stays, and `$$` is one `$`. */
export function substitute(text: string, variables: Variables): string {
  let at = 0;

  /** Reads up to one of the characters in `ends`, or to the end of the text. */
  function readUntil(ends: string, depth: number, escapes = ''): string {
    let result = '';
    while (at < text.length && !ends.includes(text[at] as string)) {
      const [here, next = ' '] = [text[at], text[at + 1]];
      if (here === '$' && next === '{') result += readExpression(depth + 1);
      else if (!depth && here !== '$') {
        const end = text.indexOf('$', at);
        result += text.slice(at, (at = end < 0 ? text.length : end));
      } else {
        const isEscape = here === '$' ? next === '$' && (!depth || escapes) : here === '\\' && escapes.includes(next);
        if (isEscape) at++;
        result += text[at++];
      }
      if (result.length > MAX_LENGTH) throw new FieldwiseError('TOO_LARGE', 'its variables make it larger than 16 MiB');
    }
    return result;
  }

  function readExpression(depth: number): string {
    START.lastIndex = at;
    const [start, length, name = '', operator = ''] = START.exec(text) ?? [];
    if (!start || depth > MAX_DEPTH || (length && operator)) throw malformed();
    at += start.length;
    const replaces = operator.startsWith('/');
    const separator = replaces ? '/' : operator === ':' ? ':' : '';
    const takesWord = /^[:=#%/]/.test(operator);
    const escapes = replaces ? '/\\' : '';
    const first = takesWord ? readUntil(replaces ? '/' : `${separator}}`, depth, escapes) : '';
    let second: string | undefined;
    if (separator && text[at] === separator) {
      at++;
      second = readUntil('}', depth, escapes);
    }
    if (text[at++] !== '}') throw malformed();
    const hasDefault = /^(?::.|=)$/.test(operator);
    const value = variables(name, hasDefault);
    if (length) return String(new TextEncoder().encode(value).length);
    return hasDefault ? value || first : operate(operator, value, first, second);
  }

  return readUntil('', 0);
}

function operate(operator: string, value: string, first: string, second: string | undefined): string {
  const replacement = second ?? '';
  switch (operator) {
    case '^':
      return value.slice(0, 1).toUpperCase() + value.slice(1);
    case '^^':
      return value.toUpperCase();
    case ',':
      return value.slice(0, 1).toLowerCase() + value.slice(1);
    case ',,':
      return value.toLowerCase();
    case ':':
      return slice(value, first, second);
    case '/':
      return value.replace(first, () => replacement);
    case '//':
      return value.replaceAll(first, () => replacement);
    case '/#':
      return second && value.startsWith(first) ? replacement + value.slice(first.length) : value;
    case '/%':
      return second && value.endsWith(first) ? value.slice(0, value.length - first.length) + replacement : value;
    case '#':
    case '##':
      return trimWildcards(first, value, 'start', operator === '##');
    case '%':
    case '%%':
      return trimWildcards(first, value, 'end', operator === '%%');
    default:
      return value;
  }
}

function slice(value: string, offset: string, length: string | undefined): string {
  if (![offset, length ?? '0'].every((one) => /^[-+]?\d+$/.test(one))) return value;
  const rest = value.slice(Number(offset));
  return length === undefined ? rest : rest.slice(0, Number(length));
}

function malformed(): FieldwiseError {
  return new FieldwiseError('SUBSTITUTION_FAILED', 'it has a ${…} that Flux cannot parse', {
    hint: 'Write $${ for a literal ${, or annotate the object with kustomize.toolkit.fluxcd.io/substitute: disabled.',
  });
}
