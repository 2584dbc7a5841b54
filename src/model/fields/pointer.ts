// JSON pointers, in which `~1` is a slash and `~0` a tilde.

/** The keys and indexes of a pointer, as strings. Any text before the first slash is ignored. */
export function pointerTokens(pointer: string): string[] {
  return pointer
    .split('/')
    .slice(1)
    .map((token) => token.replaceAll('~1', '/').replaceAll('~0', '~'));
}

export function pointerOf(location: readonly (string | number)[]): string {
  return location.map((step) => `/${String(step).replaceAll('~', '~0').replaceAll('/', '~1')}`).join('');
}
