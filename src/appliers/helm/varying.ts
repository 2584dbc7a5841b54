// A stored manifest stands in for a new render only if the chart gives the same text each time.
import type { Notice } from '../../model/errors/errors.ts';
import { type JsonMap, listAt, stringAt } from '../../model/object/value.ts';
import { decodeBytes } from '../../model/text/base64.ts';

export const RENDER_VARIES = 'RENDER_VARIES';

const VARYING =
  /(?<![\w.$])(?:rand(?:Alpha(?:Num)?|Ascii|Numeric|Int|Bytes)|shuffle|uuidv4|now|htpasswd|bcrypt|encryptAES|gen(?:PrivateKey|(?:CA|SelfSignedCert|SignedCert)(?:WithKey)?)|lookup)\b|\.Release\.(?:Revision|IsInstall|IsUpgrade)\b/g;
/** What never becomes an object of the manifest. */
const NOT_APPLIED = /^templates\/(?:NOTES\.txt$|tests\/)/;

/** Says so if the templates in a record use something that differs from run to run. It has none of its subcharts'. */
export function renderVaries(content: JsonMap): Notice[] {
  const used = listAt(content, 'chart', 'templates')
    .filter((file) => !NOT_APPLIED.test(stringAt(file, 'name')))
    .flatMap((file) => actionsIn(stringAt(file, 'data')))
    .flatMap((action) => action.match(VARYING) ?? []);
  if (!used.length) return [];
  const message =
    `the chart uses ${[...new Set(used)].sort().join(', ')}, so a real upgrade can change values and restart pods ` +
    'where the stored manifest does not; plan it with the chart';
  return [{ code: RENDER_VARIES, message }];
}

/** The code between the braces of a template, less its comments and strings. */
function actionsIn(base64: string): string[] {
  return (decodeBytes(base64) ?? '')
    .split('{{')
    .slice(1)
    .filter((action) => !/^-?\s*\/\*/.test(action))
    .map((action) => (action.split('}}', 1)[0] ?? '').replace(/"[^"]*"|`[^`]*`/g, ''));
}
