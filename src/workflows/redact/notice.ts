import type { Notice } from '../../model/errors/errors.ts';
import { type MaskContext, maskMessage, maskInMessages } from './report.ts';

/** The prefixes of server messages that are known to hold no value. The rest may be any text from a webhook. */
const SAFE_OPENING =
  /^(?:is refused: |the server (?:refuses it|warns): )(?:Invalid value|Required value|Unsupported value|Duplicate value|Forbidden(?:: field is immutable)?|Too long|Too many|admission webhook "[\w.-]+" denied the request|failed to create typed patch object)?/;

/** A server that refuses a change to a pod's spec quotes the `env` values in it, each on a line of its own. */
const QUOTES_ENV = /^[-+]\s+"?Value"?:|[-+] +Value: +"/m;

/** A notice about any object, as a report may show it. `credentials` are those that the server was sent. */
export function maskNoticeAbout(object: MaskContext, notice: Notice, credentials: () => readonly string[]): Notice {
  if (!notice.fromServer) return maskInMessages(notice);
  if (object.sensitive || QUOTES_ENV.test(notice.message)) return maskInMessages(maskNotice(notice));
  return maskInMessages({ ...notice, message: maskMessage(notice.message, credentials()) });
}

/** A notice about a sensitive object, with the server's text masked. */
export function maskNotice(notice: Notice): Notice {
  return masked(notice, '--show-secrets');
}

/** Like `maskNotice`, for a command that has no `--show-secrets`. */
export function maskNoticeAlways(notice: Notice): Notice {
  return masked(notice, 'fieldwise plan --show-secrets');
}

function masked(notice: Notice, shownBy: string): Notice {
  if (!notice.fromServer) return notice;
  const opening = SAFE_OPENING.exec(notice.message)?.[0].trimEnd() ?? '';
  return { ...notice, message: `${opening} *** (${shownBy} shows the server's message)`.trimStart() };
}
