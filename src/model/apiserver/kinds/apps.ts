import type { Problem } from '../../merge/conform.ts';
import { type JsonMap, at, mapAt, stringAt, withAt } from '../../object/value.ts';
import { ANY, typeUnder } from '../../schema/type.ts';
import { equivalent } from '../decode/equivalent.ts';
import { roundTrip } from '../decode/round-trip.ts';
import { hasFinerTime } from '../decode/spelling.ts';
import { TEMPLATE_GENERATION } from '../defaults/apps.ts';
import type { KindRules } from './rules.ts';

const templateGeneration = (object: JsonMap): number => Number(stringAt(object, ...TEMPLATE_GENERATION));

/** The server reads a DaemonSet's annotation into a number as it decodes the object. */
function unreadableCount(set: JsonMap): Problem[] {
  if (/^[+-]?\d+$/.test(stringAt(set, ...TEMPLATE_GENERATION))) return [];
  return [
    { code: 'WRONG_TYPE', path: TEMPLATE_GENERATION, message: 'must be a whole number; take it out of the manifest' },
  ];
}

export const APPS_RULES: Readonly<Record<string, KindRules>> = {
  'Deployment.apps': {
    statusResets: [['spec'], ['metadata', 'labels']],
    countsGenerations: true,
    generationCovers: (object) => ({ spec: mapAt(object, 'spec'), notes: mapAt(object, 'metadata', 'annotations') }),
  },
  'DaemonSet.apps': {
    unreadable: unreadableCount,
    create: (object) => withAt(object, TEMPLATE_GENERATION, String(Math.max(1, templateGeneration(object)))),
    statusKeeps: [['spec'], TEMPLATE_GENERATION],
    update: (object, live, type, sent) => {
      const templateType = typeUnder(typeUnder(type, 'spec'), 'template') ?? ANY;
      // As stored, where an empty list is none.
      const next = roundTrip(mapAt(object, 'spec', 'template'), templateType, { stored: true }).object;
      const rolls =
        !equivalent(next, at(live, 'spec', 'template'), templateType) ||
        hasFinerTime(at(sent, 'spec', 'template'), next, templateType);
      return withAt(object, TEMPLATE_GENERATION, String(templateGeneration(live) + Number(rolls)));
    },
    countsGenerations: true,
  },
  'StatefulSet.apps': { countsGenerations: true },
  'ReplicaSet.apps': { countsGenerations: true },
};
