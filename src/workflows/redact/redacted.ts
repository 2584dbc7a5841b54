declare const redacted: unique symbol;

/** A result whose secrets are masked. Renderers accept nothing else, and only this folder creates one. */
export type Redacted<T> = T & { readonly [redacted]: true };

export interface RedactOptions {
  /** The user asked to see the values of Secrets, and credentials. */
  readonly showSecrets?: boolean;
}

/** Applies `mask` to each object of a result, unless the user asked to see secrets. */
export function redactObjects<O extends { readonly sensitive: boolean }, R extends { readonly objects: readonly O[] }>(
  result: R,
  mask: (object: O) => O,
  { showSecrets }: RedactOptions,
): Redacted<R> {
  const objects = showSecrets ? result.objects : result.objects.map(mask);
  return { ...result, objects } as unknown as Redacted<R>;
}
