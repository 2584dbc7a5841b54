// Helm's message may quote a value, so only the parts that cannot hold one are passed on.
import { FieldwiseError } from '../../model/errors/errors.ts';

/** Helm's commonest errors, each with a message of ours. */
const KNOWN: readonly (readonly [pattern: RegExp, reason: string])[] = [
  [/YAML parse error on/, 'a template does not render valid YAML'],
  [/execution error at|template: |parse error at|executing "/, 'a template fails'],
  [/missing in charts\/ directory/, 'its dependencies are missing; run helm dependency build'],
  [/values don't meet the specifications/, "the values do not meet the chart's schema"],
  [/failed parsing --set/, 'a --set flag cannot be parsed'],
  [/^Error: failed to parse /m, 'a values file is not valid YAML'],
  [/cannot load \w+\.(?:yaml|lock)/, 'a file of the chart or of a subchart is not valid'],
  [/validation: /, 'Chart.yaml is not valid'],
  [/invalid release name/, "the release's name must be a DNS name of at most 53 characters"],
  [/library charts are not installable/, 'it is a library chart'],
  [/double-star \(\*\*\) syntax/, '.helmignore cannot hold **'],
  [/^Error: open .*: no such file/m, 'a file that it was given does not exist'],
  [
    /path ".*" not found|repo \S+ not found|non-absolute URLs|Chart\.yaml file is missing|chart ".*" .*not found/,
    'it cannot find the chart',
  ],
  [/chart requires kubeVersion/, 'the chart requires another version of Kubernetes'],
  [/cluster unreachable/i, 'it cannot reach the cluster'],
  [/x509: |failed to verify certificate/, "it does not trust a server's certificate"],
  [/ is forbidden: /, 'it lacks a permission in the cluster'],
  [/invalid ownership metadata/, 'an object exists that the release does not own'],
  [/unknown flag|invalid argument "(?:server|client)"/, 'it is too old for a flag that it was given'],
];

const START = String.raw`^Error: (?:[A-Z]+ FAILED: )?`;
const TEMPLATE = String.raw`[\w.-]+/(?:[\w.-]+/)*templates/[\w./-]+`;
/** A file and line, matched only at the start of Helm's message, where no value can be. */
const PLACE = new RegExp(
  String.raw`${START}(?:template: |YAML parse error on |(?:execution|parse) error at \()?(${TEMPLATE}(?::\d+)?)`,
  'm',
);
const CHART_FILE = new RegExp(String.raw`${START}cannot load (\w+\.(?:yaml|lock))`, 'm');
/** One step of a template's stack, and its expression if that only names fields. */
const FRAME = new RegExp(String.raw`(${TEMPLATE}:\d+):\d+:?\s+executing "[^"\n]*" at <(?:([$.][\w.]*)>)?`, 'g');
const STATED = /execution error at \([^)\n]*\): ([^]*?)\s*(?:\nUse --debug[^]*)?$/;

const GO_TYPE = String.raw`(?:map\[string\]|\[\])?(?:interface \{\}|string|bool|u?int\d*|float\d+)`;
/** Words of Go's templates, of the YAML parser and of Helm that have no place for a value. */
const FIXED_WORDS = new RegExp(
  [
    'nil pointer evaluating',
    String.raw`wrong type for value; expected ${GO_TYPE}; got ${GO_TYPE}`,
    String.raw`invalid value; expected ${GO_TYPE}`,
    String.raw`wrong number of args for \w+: want (?:at least )?\d+ got \d+`,
    "can't evaluate field|range can't iterate|can't give argument to non-function",
    'incompatible types for comparison|invalid type for comparison',
    '(?:index|len) of (?:untyped nil|nil pointer)|index out of range',
    String.raw`unexpected (?:EOF|\{\{(?:end|else)\}\})|missing value for (?:if|range|with|command)`,
    'unclosed (?:action|comment|left paren)|unterminated (?:raw )?quoted string',
    String.raw`did not find expected (?:key|node content|'-' indicator|',' or '[\]}]'|alphabetic or numeric character)`,
    "(?:mapping values|block sequence entries) are not allowed in this context|could not find expected ':'",
    'found (?:character that cannot start any token|unexpected end of stream|unknown escape character|a tab character)',
    'cannot unmarshal (?:string|number|bool|array|object)',
    String.raw`chart\.metadata\.\w+ (?:is required|must be application or library)`,
  ].join('|'),
);
/** Words with a name from a template's text. Within `tpl`, that text is a value. */
const NAMING_WORDS = [
  /(?:function|template) "[\w./-]+" not defined|undefined variable "\$\w*"/,
  /no template "([\w./-]+)"(?<=<include "\1"[^]*)/,
  /chart\.metadata\.\w+(?= .* is invalid)/,
];
/** A value's place in the values, and what the schema says of it unless that quotes the value. */
const SCHEMA_FAULT = /^- (at '[\w./-]*')(: (?:got \w+, want [\w ]+|(?:missing|additional) propert\w+ '[\w.', -]+)$)?/gm;
const MAX_SCHEMA_FAULTS = 5;

interface FailureOptions {
  readonly program: string;
  readonly showSecrets?: boolean;
  /** The texts of the chart's templates, if they are at hand. */
  readonly templates?: readonly string[];
}

/** Why Helm could not render a chart, from what it wrote to stderr. */
export function helmFailure(stderr: string, { program, showSecrets, templates = [] }: FailureOptions): FieldwiseError {
  const reason = KNOWN.find(([pattern]) => pattern.test(stderr))?.[1];
  const line = /: yaml: line (\d+):/.exec(stderr)?.[1];
  const [template, file] = [PLACE.exec(stderr)?.[1], CHART_FILE.exec(stderr)?.[1]];
  const place = file ? [file, line].filter(Boolean).join(':') : template;
  const inOutput = line && !file && `line ${line}${template ? ' of its output' : ''}`;
  const message = [
    `${program} could not render the chart`,
    reason && `: ${reason}`,
    (place || inOutput) && ` (${[place, inOutput].filter(Boolean).join(', ')})`,
    safeWords(stderr, place, templates).replace(/^(?=.)/, ': '),
  ];
  const hint = showSecrets ? stderr.trim() : "Add --show-secrets to see Helm's own message, which may quote values.";
  return new FieldwiseError('HELM_FAILED', message.filter(Boolean).join(''), { hint });
}

function safeWords(stderr: string, place: string | undefined, templates: readonly string[]): string {
  const stated = STATED.exec(stderr)?.[1];
  // The text of `required` or `fail` holds no value if a template has it word for word.
  if (stated !== undefined)
    return templates.some((text) => text.includes(JSON.stringify(stated)))
      ? stated.replace(/\s+/g, ' ')
      : 'it calls required or fail';
  if (!place && stderr.includes("values don't meet the specifications")) {
    const faults = [...stderr.matchAll(SCHEMA_FAULT)].slice(0, MAX_SCHEMA_FAULTS);
    return faults.map(([, at, words = '']) => `${at}${words}`).join('; ');
  }
  const fixed = FIXED_WORDS.exec(stderr)?.[0].replace(/ evaluating$/, '');
  if (stderr.includes('error calling tpl')) return [fixed, 'in a text given to tpl'].filter(Boolean).join(' ');
  const named = NAMING_WORDS.map((pattern) => pattern.exec(stderr)?.[0]).find(Boolean);
  const [, inner, expression] = [...stderr.matchAll(FRAME)].at(-1) ?? [];
  return [fixed ?? named, expression && `at <${expression}>`, inner && inner !== place && `in ${inner}`]
    .filter(Boolean)
    .join(' ');
}
