// The model calls no webhook. It names those that the server would call.
import type { Notice } from '../../../errors/errors.ts';
import { identityOf } from '../../../object/identity.ts';
import { type JsonMap, isMap, listAt, stringAt } from '../../../object/value.ts';
import type { KindName } from '../../../schema/resource.ts';
import type { AdmissionContext, Hook, Plugin } from '../plugin.ts';
import { matchConditions } from './expressions.ts';
import { ADMISSION_GROUP, matchResources, namingResource } from './match.ts';

const OF_ADMISSION = `${ADMISSION_GROUP}/`;
const apiVersion = `${OF_ADMISSION}v1`;
export const MUTATING_WEBHOOKS: KindName = { apiVersion, kind: 'MutatingWebhookConfiguration' };
export const VALIDATING_WEBHOOKS: KindName = { apiVersion, kind: 'ValidatingWebhookConfiguration' };

export const mutatingWebhooks: Plugin = {
  name: 'MutatingAdmissionWebhook',
  mutate: naming(MUTATING_WEBHOOKS, 'mutating', 'what that changes is not in this plan'),
};

export const validatingWebhooks: Plugin = {
  name: 'ValidatingAdmissionWebhook',
  validate: naming(VALIDATING_WEBHOOKS, 'validating', 'its verdict is not in this plan'),
};

function naming(kind: KindName, type: string, consequence: string): Hook {
  const code = kind === MUTATING_WEBHOOKS ? 'MUTATING_WEBHOOK' : 'VALIDATING_WEBHOOK';
  return (object, context) => {
    // The server calls no webhook for the objects that configure admission, so that a broken one can be removed.
    if (context.resource.apiVersion.startsWith(OF_ADMISSION)) return undefined;
    const configurations = namingResource(kind, webhooksOf, context);
    const caveats = configurations.flatMap((configuration) =>
      webhooksOf(configuration).flatMap((webhook): Notice[] => {
        const call = describeCall(webhook, object, context, kind === VALIDATING_WEBHOOKS);
        const name = `${stringAt(webhook, 'name')} (${identityOf(configuration).name})`;
        return call ? [{ code, message: `the ${type} webhook ${name} ${call}, and ${consequence}` }] : [];
      }),
    );
    return caveats.length ? { caveats } : undefined;
  };
}

/** The webhooks that have rules, each with those under the name that a policy gives them. */
function webhooksOf(configuration: JsonMap): JsonMap[] {
  return listAt(configuration, 'webhooks')
    .filter(isMap)
    .map((webhook) => ({ ...webhook, resourceRules: listAt(webhook, 'rules') }))
    .filter(({ resourceRules }) => resourceRules.length);
}

/** Undefined if the webhook is not called. */
function describeCall(
  webhook: JsonMap,
  object: JsonMap,
  context: AdmissionContext,
  isPrepared: boolean,
): string | undefined {
  const match = matchResources(webhook, object, context);
  if (!match) return undefined;
  const met = matchConditions(webhook, { object, resource: match.resource, params: null, context, isPrepared });
  const failed = 'error' in met;
  if (('value' in met && !met.value) || (failed && webhook['failurePolicy'] === 'Ignore')) return undefined;
  const doubts = [
    ...match.doubts,
    ...('doubt' in met ? [met.doubt] : []),
    ...(failed ? ['its matchConditions end in an error here, for which the server refuses a write'] : []),
  ];
  return doubts.length ? `may be called for it (${doubts.join('; ')})` : 'is called for it';
}
