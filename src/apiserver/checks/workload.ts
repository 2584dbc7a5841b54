import type { Path } from '../../fields/path.ts';
import { type JsonMap, at, listAt, stringAt } from '../../manifest/value.ts';
import type { Problem } from '../../merge/conform.ts';

export function forbidden(path: Path, message: string): Problem {
  return { code: 'FORBIDDEN_FIELD', path, message };
}

/** What is wrong with the pod spec at a path of an object. */
export function checkPodSpec(object: JsonMap, path: readonly string[]): Problem[] {
  return ['initContainers', 'containers'].flatMap((list) =>
    listAt(object, ...path, list).flatMap((container) =>
      listAt(container, 'env')
        .filter((variable) => at(variable, 'value') && at(variable, 'valueFrom'))
        .map((variable) => {
          const [owner, name] = [container, variable].map((item) => ({ name: stringAt(item, 'name') }));
          return forbidden([...path, list, owner ?? {}, 'env', name ?? {}, 'valueFrom'], 'cannot be set beside value');
        }),
    ),
  );
}

export function checkTemplate(object: JsonMap): Problem[] {
  return checkPodSpec(object, ['spec', 'template', 'spec']);
}
