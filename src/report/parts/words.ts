import type { Owner } from '../../model/fields/entries.ts';

/** The text, or its first `length` characters and an ellipsis. */
export function shortened(text: string, length: number): string {
  return text.length > length ? `${text.slice(0, length).replace(/\p{Surrogate}$/u, '')}…` : text;
}

/** `helm (Update)`, `kube-controller-manager (Update of scale)`. */
export function describeOwner({ manager, operation, subresource }: Owner): string {
  return `${manager} (${operation}${subresource ? ` of ${subresource}` : ''})`;
}
