// A stored manifest can replace a new render only if the chart renders the same text each time.
import type { Notice } from '../../model/errors/errors.ts';
import { type JsonMap, listAt, stringAt } from '../../model/object/value.ts';
import { decodeBytes } from '../../model/text/base64.ts';

export const RENDER_VARIES = 'RENDER_VARIES';

const VARYING =
  /(?<![\w.$])(?:rand(?:Alpha(?:Num)?|Ascii|Numeric|Int|Bytes)|shuffle|uuidv4|now|htpasswd|bcrypt|encryptAES|gen(?:PrivateKey|(?:CA|SelfSignedCert|SignedCert)(?:WithKey)?)|lookup)\b|\.Release\.(?:Revision|IsInstall|IsUpgrade)\b/g;
/** Templates whose output is not part of the release's manifest. */
const NOT_APPLIED = /^templates\/(?:NOTES\.txt$|tests\/)/;

/** A caveat if a record's templates call something that differs from run to run. Records lack subcharts' templates. */
export function renderVaries(content: JsonMap): Notice[] {
  const used = varyingCalls(
    listAt(content, 'chart', 'templates')
      .filter((file) => !NOT_APPLIED.test(stringAt(file, 'name')))
      .map((file) => decodeBytes(stringAt(file, 'data')) ?? ''),
  );
  if (!used.length) return [];
  const message =
    `the chart uses ${used.join(', ')}, so a real upgrade can change values and restart pods ` +
    'where the stored manifest does not; plan it with the chart';
  return [{ code: RENDER_VARIES, message }];
}

/** The functions and fields in these templates whose results differ from run to run. */
export function varyingCalls(templates: readonly string[]): string[] {
  return [...new Set(templates.flatMap(actionsIn).flatMap((action) => action.match(VARYING) ?? []))].sort();
}

/** The code between the braces of a template, less its comments and strings. */
function actionsIn(template: string): string[] {
  return template
    .split('{{')
    .slice(1)
    .filter((action) => !/^-?\s*\/\*/.test(action))
    .map((action) => (action.split('}}', 1)[0] ?? '').replace(/"[^"]*"|`[^`]*`/g, ''));
}
