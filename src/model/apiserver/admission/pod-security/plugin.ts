// Holds pods to the level in their namespace's labels. The server's defaults and exemptions are taken to be none.
import { formatPath } from '../../../fields/path.ts';
import { identityOf, namespaceNamed } from '../../../object/identity.ts';
import { containersOf, podTemplatePath } from '../../../object/pod-spec.ts';
import { type JsonMap, at, equal, mapAt, stringAt } from '../../../object/value.ts';
import { count, firstOf } from '../../../text/words.ts';
import { type AdmissionContext, type Decision, type Plugin, denial, either, on, serverWarning } from '../plugin.ts';
import { type Level, type Violation, LEVELS, violationsOf } from './standards.ts';

const PREFIX = 'pod-security.kubernetes.io/';
const VERSION = /^(?:latest|v1\.(?:0|[1-9]\d*))$/;
const KEY = /^(?:enforce|warn|audit)(-version)?$/;

interface Standard {
  readonly level: Level;
  readonly version: string;
}

export const podSecurity: Plugin = {
  name: 'PodSecurity',
  judgesMutations: true,
  validate: either(on('Namespace', 'both', judgeNamespace), judgePod),
};

const isLevel = (text: string): text is Level => LEVELS.includes(text as Level);
const nameOf = ({ level, version }: Standard): string => `PodSecurity "${level}:${version}"`;

function standardsOf(namespace: JsonMap | undefined): { readonly enforce: Standard; readonly warn: Standard } {
  const label = (key: string): string | undefined =>
    at(namespace, 'metadata', 'labels', PREFIX + key) as string | undefined;
  const standard = (level: string, version: string, ifInvalid: Level): Standard => ({
    level: isLevel(level) ? level : ifInvalid,
    version: VERSION.test(version) ? version : 'latest',
  });
  const enforce = standard(label('enforce') ?? 'privileged', label('enforce-version') ?? '', 'restricted');
  // Without a label of its own, `warn` follows `enforce`.
  const warnVersion = label('warn-version') ?? (label('warn') === undefined ? enforce.version : '');
  return { enforce, warn: standard(label('warn') ?? label('enforce') ?? '', warnVersion, 'privileged') };
}

function breaches(pod: JsonMap, { level, version }: Standard, { resource }: AdmissionContext): Violation[] {
  return violationsOf(pod, level, Math.min(resource.minor, version === 'latest' ? Infinity : Number(version.slice(3))));
}

/** A Pod is refused, but a workload only gets a warning about its template. */
function judgePod(object: JsonMap, context: AdmissionContext): Decision | undefined {
  const path = context.subresource ? undefined : podTemplatePath(object);
  if (!path) return undefined;
  const { namespace } = identityOf(object);
  const [home] = context.admission.lookup(namespaceNamed(namespace)).objects;
  if (!Object.keys(mapAt(home, 'metadata', 'labels')).some((key) => key.startsWith(PREFIX))) return undefined;
  const { enforce, warn } = standardsOf(home);
  const images = (pod: JsonMap): string[] => containersOf(pod).map(({ container }) => stringAt(container, 'image'));
  const isPod = !path.length;
  if (!at(object, ...path) || (isPod && context.live && equal(images(object), images(context.live)))) return undefined;

  const pod = mapAt(object, ...path);
  const errors = (isPod ? breaches(pod, enforce, context) : []).map(({ path: field, rule }) =>
    denial(field, `${rule} under ${nameOf(enforce)}, which the namespace ${namespace} enforces`),
  );
  if (errors.length) return { errors };
  const faults = breaches(pod, warn, context).map((one) => `${formatPath([...path, ...one.path])} ${one.rule}`);
  return faults.length
    ? { warnings: [serverWarning(`would violate ${nameOf(warn)}: ${firstOf(faults, 3)}`)] }
    : undefined;
}

function judgeNamespace(namespace: JsonMap, context: AdmissionContext): Decision | undefined {
  const { live, admission } = context;
  const errors = labelErrors(namespace);
  if (
    errors.length &&
    !equal(
      errors.map(({ field = '' }) => field),
      labelErrors(live).map(({ field = '' }) => field),
    )
  )
    return { errors };

  const [now, before] = [standardsOf(namespace).enforce, standardsOf(live).enforce];
  const isNoStricter = now.version === before.version && LEVELS.indexOf(now.level) <= LEVELS.indexOf(before.level);
  if (!live || now.level === 'privileged' || isNoStricter) return undefined;
  const pods = admission.lookup({ apiVersion: 'v1', kind: 'Pod', namespace: identityOf(namespace).name }).objects;
  const names = pods.filter((pod) => breaches(pod, now, context).length).map((pod) => identityOf(pod).name);
  if (!names.length) return undefined;
  return {
    warnings: [
      serverWarning(`${count(names.length, 'existing pod')} would violate ${nameOf(now)}: ${firstOf(names, 3)}`),
    ],
  };
}

function labelErrors(namespace: JsonMap | undefined): NonNullable<Decision['errors']> {
  return Object.entries(mapAt(namespace, 'metadata', 'labels')).flatMap(([key, value]) => {
    const match = key.startsWith(PREFIX) ? KEY.exec(key.slice(PREFIX.length)) : null;
    if (!match || (match[1] ? VERSION.test(stringAt(value)) : isLevel(stringAt(value)))) return [];
    const wanted = match[1] ? 'latest, or a version such as v1.30' : `one of ${LEVELS.join(', ')}`;
    return denial(['metadata', 'labels', key], `must be ${wanted} (PodSecurity)`);
  });
}
