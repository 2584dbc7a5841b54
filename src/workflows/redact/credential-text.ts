// Finds the credentials in a text of unknown format: a URL, a command line, a script or a configuration file.
// Every search takes linear time, since a text may be megabytes on one line.
import { LIKE_A_PASSWORD, MYSQL_CLIENT, PASSWORD_FLAG, isCredentialName, mayBeCredential } from './credential-names.ts';

/** Gives the mask for a credential. `name` tells apart two credentials that have one value. */
export type Hide = (credential: string, name: string) => string;

interface Span {
  readonly start: number;
  readonly end: number;
  readonly name: string;
}

const MAY_HOLD_ONE =
  /pass|pw|secret|token|key|cred|auth|@|stringData|identified|bearer|LS0tLS1CRUdJTi|hooks|psk|cookie|pat\b|sig(?:nature)?=|curl |mysql|mariadb|args["']?:|\b(?:gh[pousr]_|github_pat_|glpat-|xox|[sr]k[_-])/i;

/** Credentials that are known by their shape. Each is the pattern's first group. */
const SHAPES: readonly RegExp[] = [
  // A URL's password, which may hold an unescaped `/` or `@`. A port or an image's digest does not match.
  /:\/\/[^\s/:"'[]{0,200}:(?!\d{1,5}(?:[/?]|,\S{1,200}:\d))((?:[^\s"@:]|:(?!\/\/)){1,2000}(?:@(?:[^\s/"@,.:]{0,20}\/)?[^\s/"@,]{0,200}){0,5})@(?!sha256:)/dg,
  // A token in the place of a URL's user.
  /\bhttps?:\/\/([\w-]{20,2000})(?::|:x-oauth-basic)?@/dg,
  // The address of a MySQL server, as Go writes it.
  /\w:(?!\/\/)([^\s"':]{1,200})@(?:tcp|unix)?\(/dg,
  /\bBearer ([\w.~+/-]{20,}=*)/dg,
  /(?:hooks\.slack\.com\/services|discord(?:app)?\.com\/api\/webhooks)\/([\w/-]+)/dg,
  // The signature of a presigned URL.
  /[?&](?:sig|(?:X-Amz-|X-Goog-)?Signature)=([\w%+/=-]{16,})/dg,
  // Tokens with their issuer's prefix: GitHub, GitLab, Slack, Stripe, OpenAI and Anthropic, and age.
  /(?<![\w.-])((?:gh[pousr]_|github_pat_|glpat-|xox[abpr]-|[sr]k_(?:live|test)_|sk-(?=[\w-]{0,40}[A-Z])|AGE-SECRET-KEY-)[\w-]{20,})/dg,
  /\bcurl [^\n|;&]{0,200}?(?<= )(?:-u|--user) ["']?[^\s:]{1,100}:([^\s"']{1,200})/dg,
  // `mysql -pPASSWORD`, on a command line that may be continued, or in a list.
  new RegExp(
    String.raw`(?<=^|[\s"'([]|bin/)${MYSQL_CLIENT}(?=[\s"',])(?:[^\n|;&]|(?=(?<=\\\r?)\n|\n[ \t]{0,40}- )\n){0,300}?(?<=[\s"'])${PASSWORD_FLAG}["']?` +
      String.raw`((?<=\s-p')[^'\n]{1,200}|(?<=\s-p")(?!\$[({])[^"\n]{1,200}|(?<=-p)(?!\$[({])[^\s"';|&,\\][^\s"';|&]{0,200})`,
    'dg',
  ),
  // The same in a container's `args`, whose program is in another list.
  new RegExp(
    String.raw`\bargs["']?:(?:[^\n]|\n(?=[ \t]{0,40}- )){0,300}?(?<=- |[\["']|, ?)${PASSWORD_FLAG}${LIKE_A_PASSWORD}(?!\d{1,5}\b)([^\s"',\]]{1,200})`,
    'dg',
  ),
  // PagerDuty's routing key. A message broker's has another shape.
  /routing[_.-]?key\\?["']?(?:[ \t]{0,40}[:=]|,?\s{1,40}\\?["']?value\\?["']?:|,\\?"value\\?":| )\s{0,40}\\?["']?([a-z\d]{32})(?![\w.-])/dgi,
  /\bjdbc:oracle:\w{1,10}:\w{1,100}\/([^\s@]{1,200})@/dg,
  /-----BEGIN [A-Z\d ]{0,20}PRIVATE KEY(?: BLOCK)?-----\s*([^]*?)(?:\s{0,200}-----END |$)/dg,
  // The same in base64, for PKCS #8, RSA, EC and OpenSSH.
  /(LS0tLS1CRUdJTi(?:BQUklWQVRF|BSU0EgUFJJVkFU|BFQyBQUklWQVRF|BPUEVOU1NIIFBSSVZB)[\w+/=]*)/dg,
  /\b(?:password|identified by) '([^'\n]{1,200})'/dgi,
];

/** Patterns for a name that precedes its value. The name is the first group, and the value follows the match. */
const NAMINGS: readonly RegExp[] = [
  // `name=value`, `name = value`, `name: value` and `"name":value`
  /(?<![\w.-]|\$\{)([\w.-]+)(?:\\?["']\]?)?[ \t]{0,40}(?:=>|:=|=(?![=~])|:(?=\s)|(?<=["']):)[ \t]*/g,
  // `--name value`, on a command line or as two items of a list
  /(?<![^\s"'[,])(--?[\w.-]+)(?:["']?,\s*|["']?\r?\n[ \t]*- +| +(?:\\\r?\n\s*)?)(?![\s|&;<>\\]|["']?--?[a-z])/g,
  // `name: NAME` and then `value: value`
  /\b(?:name|key)\\?["']?: *\\?["']?([\w.-]+)\\?["']?,?\s+\\?["']?value\\?["']?: */gi,
  /\b(?:name|key)\\?":\\?"([\w.-]+)\\?",\\?"value\\?":/gi,
  /\bvalue: (?=[^\n,]{1,2000}(?:\n *|, *)name: *["']?([\w.-]+))/g,
  /(?<![\w.-])([\w.-]+):\s+(?:\{ *)?value: */g,
  // `name:value` and `name value` as a whole line of a file, as in Java's properties and in redis.conf
  /^[ \t]*([\w.-]+)(?::| +)(?=[^\s=:]\S*\r?\n)/gm,
  /<([\w.-]+)>(?=[^<\n]{1,2000}<\/)/g,
  // The fallback in `${NAME:-value}`
  /\$\{([\w.]+):[-=]?(?!\?)/g,
];

const QUOTED = /"""([^]*?)"""|\\"([^\n]*?)\\"|"([^"\\]*(?:\\[^][^"\\]*)*)"|'([^']*(?:''[^']*)*)'/dy;
const SCHEME = /(?:Bearer|Basic|Token) +/iy;
const REFERENCE = /(?:\$?\{\{[^\n}]{0,500}\}\}|\$\([^\n)]{0,500}\)|\$\w{0,20}\{[\w./]{0,500}\})(?![\w$])/y;
const BLOCK_HEADER = /(?:[|>][+\d-]{0,2})?[ \t]*\r?\n/y;
const STARTS_LINE = /(?:^|\n)[ \t]*(?:- +|export +|[#;] *)?$/;
/** Patterns for an unquoted value, one for each syntax that it can appear in. */
const UNQUOTED = {
  line: /[^\r\n]*/y,
  assignment: /[^\r\n]*?(?= --?[a-z]| \\\r?\n|[\r\n]|$)/y,
  query: /[^\s"'&#]*/y,
  connectionString: /[^\r\n"';]*/y,
  flow: /[^\r\n"',}\]]*/y,
  element: /[^<\n]*/y,
  word: /["']?[^\s"']*/y,
};

/** The keys of YAML text below which every value is secret. `data` counts only beside a kind like Secret. */
const SECRET_BLOCK = /(?<![\w.-])(stringData|data|literals):[ \t]*(?=[\r\n{[])/g;
const SECRET_KIND = /\bkind["']?: *["']?\w{0,60}(?:Secret|Credential)/;

/** A whole word such as `$NAME`, which a shell expands. */
const SHELL_VARIABLE = /^(?:(?:Bearer|Basic) )?\$(?:[A-Za-z_]\w*|\d)(?!\S)/;
/** In Argo CD's settings, which are YAML text, `$dex.clientSecret` names a key of a Secret. */
const ARGO_CD_REFERENCE = /^\$[a-z-]+[.:][a-zA-Z.:-]+(?!\S)/;

/** False for a text that has neither a credential nor the name of one. */
export function mayHoldCredential(text: string): boolean {
  return MAY_HOLD_ONE.test(text);
}

/** A text with only the credentials in it replaced. `isScript` says that a shell will run it. */
export function maskText(text: string, hide: Hide, isScript = false): string {
  if (!mayHoldCredential(text)) return text;
  // `matchAll` copies its pattern, which takes longer than searching a short text.
  const occurs = (pattern: RegExp): boolean => text.search(pattern) >= 0;
  const spans = [
    ...SHAPES.filter(occurs).flatMap((shape) => shapedSpans(text, shape)),
    ...NAMINGS.filter(occurs).flatMap((naming) => namedSpans(text, naming)),
  ]
    .filter((span) => !isExpanded(text, span, isScript))
    .concat(blockSpans(text))
    .sort((one, other) => one.start - other.start || other.end - one.end);
  let [masked, done] = ['', 0];
  for (const { start, end, name } of spans) {
    if (start >= done) masked += text.slice(done, start) + hide(text.slice(start, end), name);
    done = Math.max(done, end);
  }
  return masked + text.slice(done);
}

/** Whether YAML or JSON text names a kind such as ClusterSecret. */
export function mentionsSecretLikeKind(text: string): boolean {
  return SECRET_KIND.test(text);
}

/** Whether the program that reads the text puts another value in the place of this one. */
function isExpanded(text: string, { start, end }: Span, isScript: boolean): boolean {
  const value = text.slice(start, end);
  if (ARGO_CD_REFERENCE.test(value)) return true;
  if (!isScript || !SHELL_VARIABLE.test(value)) return false;
  // A shell expands nothing between single quotes.
  const before = text.slice(Math.max(0, start - 500), start);
  return before.slice(before.lastIndexOf('\n') + 1).split("'").length % 2 === 1;
}

function shapedSpans(text: string, shape: RegExp): Span[] {
  return [...text.matchAll(shape)].flatMap((match) => {
    const [start = 0, end = 0] = match.indices?.[1] ?? [];
    return mayBeCredential(match[1]) ? [{ start, end, name: '' }] : [];
  });
}

function namedSpans(text: string, naming: RegExp): Span[] {
  const spans: Span[] = [];
  let done = 0;
  for (const match of text.matchAll(naming)) {
    const [lead, name = ''] = match;
    if (match.index < done || !isCredentialName(name)) continue;
    const [start, end] = valueAfter(text, match.index, lead);
    const value = text.slice(start, end);
    done = end;
    // A comment or a command may follow a value that is no credential.
    if (mayBeCredential(value) && mayBeCredential(/^(?:\$\S+|\*{3}|\w+(?= +#))/.exec(value)?.[0] ?? value))
      spans.push({ start, end, name });
  }
  return spans;
}

function matchAt(pattern: RegExp, text: string, offset: number): RegExpExecArray | null {
  pattern.lastIndex = offset;
  return pattern.exec(text);
}

/** The start and end of the value after `lead`, which is the text at `offset` that names it. */
function valueAfter(text: string, offset: number, lead: string): readonly [number, number] {
  const after = offset + lead.length;
  const before = text.slice(Math.max(0, offset - 200), offset);
  const quoted = matchAt(QUOTED, text, after)?.indices?.slice(1).find(Boolean);
  if (quoted) return quoted;
  if (matchAt(BLOCK_HEADER, text, after)) {
    const [start, end] = lead.includes(':') ? indentedBelow(text, after) : [after, after];
    // Without `|` or `>`, the lines below may be a map, whose keys are checked separately.
    const isMap = !/[|>]/.test(text.charAt(after)) && /^[^\n]*:(?:\s|$)/.test(text.slice(start, end));
    return isMap ? [after, after] : [start, end];
  }
  const start = after + (matchAt(SCHEME, text, after)?.[0].length ?? 0);
  const isCollection = lead.includes(':') && /^(?:\{|\[[\]{])/.test(text.slice(start, start + 2));
  const pattern = isCollection || matchAt(REFERENCE, text, start) ? undefined : unquotedValue(before, lead);
  return [start, start + ((pattern && matchAt(pattern, text, start)?.[0].trimEnd().length) ?? 0)];
}

/** Undefined where the name is a word of a sentence, as in "invalid token: try again". */
function unquotedValue(before: string, lead: string): RegExp | undefined {
  if (lead.startsWith('<')) return UNQUOTED.element;
  if (lead.startsWith('$')) return UNQUOTED.flow;
  if (lead.startsWith('-') && !lead.includes('='))
    return lead.includes('\n') ? UNQUOTED.line : lead.includes(',') ? UNQUOTED.flow : UNQUOTED.word;
  if (STARTS_LINE.test(before)) return lead.includes('=') ? UNQUOTED.assignment : UNQUOTED.line;
  if (!lead.includes('=')) return /[{,"'/]\s*$/.test(before) ? UNQUOTED.flow : undefined;
  return /[?&]$/.test(before) ? UNQUOTED.query : /; ?$/.test(before) ? UNQUOTED.connectionString : UNQUOTED.word;
}

/** The start and end of the indented lines under the YAML key before `offset`. */
function indentedBelow(text: string, offset: number): readonly [number, number] {
  const depth = matchAt(/[ \t-]*/y, text, text.lastIndexOf('\n', offset - 1) + 1)?.[0].length ?? 0;
  let [start, end] = [0, 0];
  for (let next = text.indexOf('\n', offset) + 1; next; next = text.indexOf('\n', next) + 1) {
    const [line = '', margin = '', content = ''] = matchAt(/([ \t]*)([^\r\n]*)/y, text, next) ?? [];
    if (!content) continue;
    if (margin.length < depth || (margin.length === depth && !content.startsWith('- '))) break;
    start ||= next + margin.length;
    end = next + line.length;
  }
  return start ? [start, end] : [offset, offset];
}

/** The values below `stringData`, a Secret-like object's `data`, and a `secretGenerator`'s `literals`. */
function blockSpans(text: string): Span[] {
  const spans: Span[] = [];
  const hasSecretKind = mentionsSecretLikeKind(text);
  const generators = [...text.matchAll(/\b(secret|configMap)Generator:/g)];
  let [done, passed] = [0, 0];
  for (const { 0: lead, 1: key, index } of text.matchAll(SECRET_BLOCK)) {
    while ((generators[passed]?.index ?? Infinity) < index) passed++;
    const isSecret = key === 'literals' ? generators[passed - 1]?.[1] === 'secret' : key !== 'data' || hasSecretKind;
    if (!isSecret || index < done) continue;
    const after = index + lead.length;
    const flow = matchAt(/[{[]([^\n]*[^\r\n]|)/y, text, after)?.[0];
    const [start, end] = flow ? [after, after + flow.length] : indentedBelow(text, after);
    done = end;
    if (flow && flow.length > 2) spans.push({ start, end, name: lead });
    if (!flow) spans.push(...entrySpans(text, start, end));
  }
  return spans;
}

/** The value of each entry in a block of `key: value` or `- key=value` lines, with the lines that continue it. */
function entrySpans(text: string, start: number, end: number): Span[] {
  const from = text.lastIndexOf('\n', start) + 1;
  const entry = new RegExp(
    `^[ \\t]{${start - from}}(?:- +["']?([\\w.-]+)=|["']?([\\w.-]+)["']?:[ \\t]*|(?=\\S))`,
    'gm',
  );
  const block = text.slice(from, end);
  const entries = start < end ? [...block.matchAll(entry)] : [];
  return entries.flatMap((match, index) => {
    const offset = match.index + match[0].length;
    const { length } = block.slice(offset, entries[index + 1]?.index).trimEnd();
    return length ? [{ start: from + offset, end: from + offset + length, name: match[1] ?? match[2] ?? '' }] : [];
  });
}
