/** Orders two texts by their code units, which unlike `localeCompare` is the same on every machine. */
export function compareText(left: string, right: string): number {
  return Number(left > right) - Number(left < right);
}
