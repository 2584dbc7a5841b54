const LETTER = /\p{L}/uy;
const DIGITS = /\d*/y;

/** The order in which kubectl writes keys: other characters before letters, and runs of digits by their value. */
export function compareKeys(left: string, right: string): number {
  const shared = Math.min(left.length, right.length);
  let at = 0;
  while (at < shared && left.charCodeAt(at) === right.charCodeAt(at)) at++;
  if (at === shared) return left.length - right.length;
  const byCharacter = (left.codePointAt(at) ?? 0) - (right.codePointAt(at) ?? 0);
  const [leftIsLetter, rightIsLetter] = [isLetter(left, at), isLetter(right, at)];
  if (leftIsLetter || rightIsLetter) return leftIsLetter === rightIsLetter ? byCharacter : leftIsLetter ? 1 : -1;
  // In the middle of a number, a zero is not a leading zero.
  const lead = (left[at] === '0' || right[at] === '0') && /[1-9]0*$/.test(left.slice(0, at)) ? '1' : '0';
  const [leftRun, rightRun] = [digitsAt(left, at), digitsAt(right, at)];
  const byValue = BigInt.asIntN(64, BigInt(lead + leftRun)) - BigInt.asIntN(64, BigInt(lead + rightRun));
  return Number(byValue) || leftRun.length - rightRun.length || byCharacter;
}

function isLetter(text: string, at: number): boolean {
  const code = text.charCodeAt(at);
  if (code < 0x80) return (code | 0x20) >= 0x61 && (code | 0x20) <= 0x7a;
  LETTER.lastIndex = at;
  return LETTER.test(text);
}

function digitsAt(text: string, at: number): string {
  DIGITS.lastIndex = at;
  return DIGITS.exec(text)?.[0] ?? '';
}
