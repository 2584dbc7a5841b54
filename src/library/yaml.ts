import { formatYamlStream } from '../model/yaml/write.ts';
import { type Input, type KubernetesObject, manifestsOf, toJsonMap } from './input.ts';

/** The objects in YAML or JSON, read as Kubernetes reads them. An integer past 2^53 is a `bigint`. */
export function parse(input: Input): KubernetesObject[] {
  return manifestsOf(input, 'input').map(({ object }) => object as KubernetesObject);
}

/** Objects as YAML, written as kubectl writes them. */
export function stringify(objects: readonly object[]): string {
  return formatYamlStream(objects.map(toJsonMap));
}
