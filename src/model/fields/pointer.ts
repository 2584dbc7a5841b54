// JSON pointers, in which `~1` is a slash and `~0` a tilde.

/** The keys and indexes of a pointer, as strings. Any text before the first slash is ignored. */
export function pointerTokens(pointer: string): string[] {
  return pointer
    .split('/')
    .slice(1)
    .map((token) => token.replaceAll('~1', '/').replaceAll('~0', '~'));
}

export function pointerOf(location: readonly (string | number)[]): string {
  return location.map(pointerStep).join('');
}

/** The pointer of a location, after those of its parents. */
export function pointersTo(location: readonly (string | number)[]): string[] {
  let pointer = '';
  return location.map((step) => (pointer += pointerStep(step)));
}

/** What one key or index adds to a pointer. */
export function pointerStep(step: string | number): string {
  return typeof step === 'string' && /[~/]/.test(step)
    ? `/${step.replaceAll('~', '~0').replaceAll('/', '~1')}`
    : `/${step}`;
}
