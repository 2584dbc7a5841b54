import type { Notice } from '../../model/errors/errors.ts';

/** The openings of a server's messages that are known to hold no value. A webhook may word the rest in any way. */
const SAFE_OPENING =
  /^(?:is refused: |the server (?:refuses it|warns): )(?:Invalid value|Required value|Unsupported value|Duplicate value|Forbidden(?:: field is immutable)?|Too long|Too many|admission webhook "[\w.-]+" denied the request|failed to create typed patch object)?/;

/** A notice about a sensitive object, less whatever a server may have quoted in it. */
export function maskNotice(notice: Notice): Notice {
  return masked(notice, '--show-secrets');
}

/** The same for a command that cannot be asked to show secrets. */
export function maskNoticeAlways(notice: Notice): Notice {
  return masked(notice, 'fieldwise plan --show-secrets');
}

function masked(notice: Notice, shownBy: string): Notice {
  if (!notice.fromServer) return notice;
  const opening = SAFE_OPENING.exec(notice.message)?.[0].trimEnd() ?? '';
  return { ...notice, message: `${opening} *** (${shownBy} shows the server's words)`.trimStart() };
}
