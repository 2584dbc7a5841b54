import type { Code } from '../../../model/errors/codes.ts';
import { type Notice, FieldwiseError } from '../../../model/errors/errors.ts';
import { MAX_DOCUMENT_BYTES } from '../../../model/object/limits.ts';
import { type Environment, type Resolved, literal, placeholder, unknownVariable } from './environment.ts';

/** As in a shell, a digit or one of these signs is a whole name. A `${` that is never closed is dropped. */
const REFERENCE = /\$(?:\{([^}]*)\}|([*#$@!?\d-]|[A-Za-z_]\w*)|\{)/g;
const SET_AT_START = /^(HOSTNAME|HOME|PATH|\w+_SERVICE_(HOST|PORT))$/;
/** Other text between `${` and `}` is probably part of a password, so it is never looked up or quoted. */
const NAME = /^[A-Za-z_][\w.-]*$/;
const DROPPED_REFERENCE = assumed(
  '',
  'UNSET_VARIABLE',
  'a $ in the file names no variable, so it is removed together with the name after it',
);

/** Replaces `$NAME`, `${NAME}` and `${NAME:fallback}` in a file's text, as the program would on reading it. */
export function expandEnv(file: string, environment: Environment, stripsNewlines = false): Resolved {
  const inserted = (text: string): string => (stripsNewlines ? text.replaceAll('\n', '') : text);
  const secrets = new Set<string>();
  const caveats: Notice[] = [];
  let length = file.length;
  const text = file.replace(REFERENCE, (_, braced: string | undefined, bare: string | undefined, offset: number) => {
    const value = braced === undefined ? bareValue(bare ?? '', environment) : bracedValue(braced, environment);
    for (const secret of value.secrets) secrets.add(inserted(secret));
    if (value.caveats.length && !isComment(file, offset)) caveats.push(...value.caveats);
    length += value.text.length;
    if (length > MAX_DOCUMENT_BYTES)
      throw new FieldwiseError('TOO_LARGE', 'the configuration file expands past 64 MiB');
    return inserted(value.text);
  });
  return { text, secrets: [...secrets], caveats };
}

function isComment(file: string, offset: number): boolean {
  return /^\s*#/.test(file.slice(file.lastIndexOf('\n', offset) + 1, offset));
}

function lookUp(name: string, environment: Environment): ReturnType<Environment> {
  if (!NAME.test(name)) return undefined;
  return (
    environment(name) ?? (SET_AT_START.test(name) ? unknownVariable(name, 'is set when the pod starts') : undefined)
  );
}

function assumed(text: string, code: Code, message: string): Resolved {
  return { ...literal(text), caveats: [{ code, message }] };
}

/** The text after a bare `$` may be part of a password, so a caveat names it only if the container declares it. */
function bareValue(name: string, environment: Environment): Resolved {
  const variable = lookUp(name, environment);
  if (!variable) return DROPPED_REFERENCE;
  if (!variable.perhapsFrom) return variable;
  const message = `a $NAME in the file may come from ${variable.perhapsFrom}, which is not in the input`;
  return assumed(placeholder('variable'), 'UNKNOWN_VARIABLE', message);
}

function bracedValue(inside: string, environment: Environment): Resolved {
  const [name = '', ...rest] = inside.split(':');
  const fallback = rest.length ? rest.join(':') : undefined;
  const variable = lookUp(name, environment);
  if (fallback === undefined && !NAME.test(name)) return DROPPED_REFERENCE;
  if (fallback === undefined)
    return variable ?? assumed('', 'UNSET_VARIABLE', `${name} is not set, so \${${name}} in the file gives nothing`);
  if (!variable?.perhapsFrom) return variable?.text ? variable : literal(fallback);
  const message = `${name} may come from ${variable.perhapsFrom}, which is not in the input; its fallback is used`;
  return assumed(fallback, 'UNKNOWN_VARIABLE', message);
}
