/** A CRD whose objects have these top-level properties in every version. The first version is the stored one. */
export function crdFor(
  group: string,
  kind: string,
  properties: object,
  { scope = 'Namespaced', versions = ['v1'], hasStatus = false } = {},
) {
  const plural = `${kind.toLowerCase()}s`;
  return {
    apiVersion: 'apiextensions.k8s.io/v1',
    kind: 'CustomResourceDefinition',
    metadata: { name: `${plural}.${group}` },
    spec: {
      group,
      scope,
      names: { kind, plural },
      versions: versions.map((name, index) => ({
        name,
        served: true,
        storage: !index,
        ...(hasStatus && { subresources: { status: {} } }),
        schema: { openAPIV3Schema: { type: 'object', properties } },
      })),
    },
  };
}
