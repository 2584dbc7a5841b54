// Prints docs/codes.md from the table in src/model/errors/codes.ts: npm run generate:docs
import { CODES } from '../src/model/errors/codes.ts';

const KINDS = {
  error: 'The command cannot run, and exits 2. In a report, it is why one object, app or release could not be handled.',
  refusal: "The server, the client or a repair refuses an object. It is in the object's `errors`.",
  warning: "The apply goes through, with an effect to check. It is in the object's `warnings`.",
  caveat: 'The run could not know something, or assumed it. It is in `caveats`, or on stderr if there is no report.',
  finding: 'A problem that `audit` or `helm status --check` has found.',
};

const codes = Object.entries(CODES).map(([code, text]) => {
  const [kinds = '', meaning] = text.split(/: (.*)/);
  const [kind, ...others] = kinds.split(', ');
  return { kind, item: `- \`${code}\`${others.length ? ` (also ${others.join(', ')})` : ''}: ${meaning}` };
});

const sections = Object.entries(KINDS).map(([kind, meaning]) => {
  const items = codes.filter((one) => one.kind === kind).map(({ item }) => item);
  return `## ${kind.charAt(0).toUpperCase()}${kind.slice(1)}s\n\n${meaning}\n\n${items.join('\n')}`;
});

console.log(`# Codes

<!-- Generated from src/model/errors/codes.ts by npm run generate:docs. -->

Every error, warning and caveat has a stable \`code\`. Match on the code, since its message may be reworded. Later releases
add codes, so expect ones that are not listed here. A code of several kinds is listed under one.

${sections.join('\n\n')}`);
