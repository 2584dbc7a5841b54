import { groupKind, identityOf } from '../../model/object/identity.ts';
import type { JsonMap } from '../../model/object/value.ts';
import type { AppKind } from './app.ts';
import { APPLICATION_SET } from './argocd/application-set.ts';
import { APPLICATION } from './argocd/application.ts';
import { HELM_RELEASE } from './flux/helm-release.ts';
import { KUSTOMIZATION } from './flux/kustomization.ts';
import { RESOURCE_SET } from './flux/resource-set.ts';

export const APP_KINDS: readonly AppKind[] = [KUSTOMIZATION, HELM_RELEASE, APPLICATION, APPLICATION_SET, RESOURCE_SET];

/** The kind of app that an object defines, if it defines one. */
export function appKindOf(object: JsonMap): AppKind | undefined {
  const kind = groupKind(identityOf(object));
  return APP_KINDS.find((one) => one.kind === kind);
}
