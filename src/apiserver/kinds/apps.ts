import { type JsonMap, at, equal, mapAt, stringAt, withAt } from '../../manifest/value.ts';
import type { Problem } from '../../merge/conform.ts';
import { checkTemplate, forbidden } from '../checks/workload.ts';
import { TEMPLATE_GENERATION } from '../defaults/apps.ts';
import type { KindRules } from './rules.ts';

function checkDeployment(object: JsonMap): Problem[] {
  const strategy = mapAt(object, 'spec', 'strategy');
  const leftOver = strategy['type'] === 'Recreate' && strategy['rollingUpdate'] !== undefined;
  const problem = forbidden(['spec', 'strategy', 'rollingUpdate'], 'cannot be set when the type is Recreate');
  return [...checkTemplate(object), ...(leftOver ? [problem] : [])];
}

const templateGeneration = (object: JsonMap): number => Number(stringAt(object, ...TEMPLATE_GENERATION));

export const APPS_RULES: Readonly<Record<string, KindRules>> = {
  'Deployment.apps': {
    check: checkDeployment,
    statusResets: [['spec'], ['metadata', 'labels']],
    countsGenerations: true,
    generationCovers: (object) => ({ spec: mapAt(object, 'spec'), notes: mapAt(object, 'metadata', 'annotations') }),
  },
  'DaemonSet.apps': {
    create: (object) => withAt(object, TEMPLATE_GENERATION, String(Math.max(1, templateGeneration(object)))),
    update: (object, live) => {
      const rolls = !equal(at(object, 'spec', 'template'), at(live, 'spec', 'template'));
      return withAt(object, TEMPLATE_GENERATION, String(templateGeneration(live) + Number(rolls)));
    },
    check: checkTemplate,
    countsGenerations: true,
  },
  'StatefulSet.apps': { check: checkTemplate, countsGenerations: true },
  'ReplicaSet.apps': { check: checkTemplate, countsGenerations: true },
};
