// A Pod can name a container's AppArmor profile in a field, or in the annotation that came before the field.
import { CONTAINER_LISTS } from '../../object/pod-spec.ts';
import { type JsonMap, at, equal, isMap, listAt, mapAt, stringAt, withAt } from '../../object/value.ts';

/** The start of the annotation's key, which a container's name completes. */
export const APP_ARMOR = 'container.apparmor.security.beta.kubernetes.io/';
const FIELD = ['securityContext', 'appArmorProfile'];
const LOCAL = 'localhost/';
const PLAIN = [
  { type: 'RuntimeDefault', text: 'runtime/default' },
  { type: 'Unconfined', text: 'unconfined' },
];

const annotationOf = (container: JsonMap): string[] => [
  'metadata',
  'annotations',
  APP_ARMOR + stringAt(container, 'name'),
];
const containersIn = (pod: JsonMap, list: string): JsonMap[] =>
  at(pod, 'spec', 'os', 'name') === 'windows' ? [] : listAt(pod, 'spec', list).filter(isMap);

function profileOf(text: string): JsonMap | undefined {
  if (text.startsWith(LOCAL)) return { type: 'Localhost', localhostProfile: text.slice(LOCAL.length) };
  const plain = PLAIN.find((one) => one.text === text);
  return plain && { type: plain.type };
}

/** A profile as the annotation spells it. */
export function appArmorText({ type, localhostProfile }: JsonMap): string | undefined {
  return type === 'Localhost' ? LOCAL + stringAt(localhostProfile) : PLAIN.find((one) => one.type === type)?.text;
}

/** A pod with each container's annotation copied into its field. */
export function withAppArmorFields(pod: JsonMap): JsonMap {
  const copy = (container: JsonMap): JsonMap => {
    const profile = profileOf(stringAt(pod, ...annotationOf(container)));
    const needed = profile && !at(container, ...FIELD) && !equal(profile, at(pod, 'spec', ...FIELD));
    return needed ? withAt(container, FIELD, profile) : container;
  };
  return CONTAINER_LISTS.filter((list) => containersIn(pod, list).length).reduce(
    (result, list) => withAt(result, ['spec', list], containersIn(pod, list).map(copy)),
    pod,
  );
}

/** The reverse. A container without a field of its own takes the pod's. */
export function withAppArmorAnnotations(pod: JsonMap): JsonMap {
  return CONTAINER_LISTS.flatMap((list) => containersIn(pod, list)).reduce((result, container) => {
    const text = appArmorText(mapAt(at(container, ...FIELD) ?? at(pod, 'spec', ...FIELD)));
    return text && at(pod, ...annotationOf(container)) === undefined
      ? withAt(result, annotationOf(container), text)
      : result;
  }, pod);
}
