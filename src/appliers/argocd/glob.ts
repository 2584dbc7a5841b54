/** Whether a text fits one of Argo CD's globs, with `*`, `?` and `{a,b}`. */
export function fitsGlob(glob: string, text: string): boolean {
  const source = glob.replace(/\{([^{}]*)\}|[^{]+|\{/g, (part, choices: string | undefined) =>
    choices === undefined ? expressionOf(part) : `(?:${choices.split(',').map(expressionOf).join('|')})`,
  );
  return new RegExp(`^${source}$`).test(text);
}

function expressionOf(part: string): string {
  return part
    .replace(/[^\w*?]/g, '\\$&')
    .replace(/\*+/g, '.*')
    .replaceAll('?', '.');
}
