import { FieldwiseError } from '../../model/errors/errors.ts';

/** Helm's commonest errors, each with a message of ours, since Helm's may quote a value. */
const KNOWN: readonly (readonly [pattern: RegExp, reason: string])[] = [
  [/missing in charts\/ directory/, 'its dependencies are missing; run helm dependency build'],
  [/values don't meet the specifications/, "the values do not meet the chart's schema"],
  [/failed parsing --set/, 'a --set flag cannot be parsed'],
  [/^Error: failed to parse /m, 'a values file is not valid YAML'],
  [/^Error: open .*: no such file/m, 'a file that it was given does not exist'],
  [
    /path ".*" not found|repo \S+ not found|non-absolute URLs|Chart\.yaml file is missing|chart ".*" .*not found/,
    'it cannot find the chart',
  ],
  [/YAML parse error on/, 'a template does not render valid YAML'],
  [/execution error at|template: |parse error at|executing "/, 'a template fails'],
  [/chart requires kubeVersion/, 'the chart requires another version of Kubernetes'],
  [/cluster unreachable/i, 'it cannot reach the cluster'],
  [/ is forbidden: /, 'it lacks a permission in the cluster'],
  [/invalid ownership metadata/, 'an object exists that the release does not own'],
  [/unknown flag|invalid argument "(?:server|client)"/, 'it is too old for a flag that it was given'],
];

/** A template's file and line, matched only at the start of Helm's message, where no value can be. */
const PLACE =
  /^Error: (?:[A-Z]+ FAILED: )?(?:template: |YAML parse error on |(?:execution|parse) error at \()?([\w.-]+\/(?:[\w.-]+\/)*templates\/[\w./-]+(?::\d+)?)/m;

/** Why Helm could not render a chart, from what it wrote to stderr. */
export function helmFailure(
  stderr: string,
  { program, showSecrets }: { readonly program: string; readonly showSecrets?: boolean },
): FieldwiseError {
  const reason = KNOWN.find(([pattern]) => pattern.test(stderr))?.[1];
  const place = PLACE.exec(stderr)?.[1];
  const message = `${program} could not render the chart${reason ? `: ${reason}` : ''}${place ? ` (${place})` : ''}`;
  const hint = showSecrets ? stderr.trim() : "Add --show-secrets to see Helm's own message, which may quote values.";
  return new FieldwiseError('HELM_FAILED', message, { hint });
}
