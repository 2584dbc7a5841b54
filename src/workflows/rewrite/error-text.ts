import type { Manifest } from '../../model/object/identity.ts';
import { isMap, stringAt } from '../../model/object/value.ts';

/** How a message starts: with a word for a failure, an HTTP status, or several words before its first colon. */
const MESSAGE_KEY = /^(?:errors?|err|fatal|panic|failed|warn(?:ing)?|usage|message|msg|[45]\d\d)$|\s/i;

/** Whether this is a failed program's message, such as `Error: chart not found`, which YAML reads as a map. */
export function isErrorText({ object }: Manifest): boolean {
  const kind = stringAt(object, 'kind');
  if (kind) return kind === 'Status' && object['status'] === 'Failure';
  return !Object.values(object).some(isMap) && Object.keys(object).some((key) => MESSAGE_KEY.test(key));
}
