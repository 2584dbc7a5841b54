// Prints docs/codes.md from the table in src/model/errors/codes.ts: npm run generate:docs
import { CODES } from '../src/model/errors/codes.ts';

const rows = Object.entries(CODES).map(([code, text]) => `| \`${code}\` | ${text.replace(': ', ' | ')} |`);

console.log(`# Codes

<!-- Generated from src/model/errors/codes.ts by npm run generate:docs. -->

Every error, warning and caveat has a stable \`code\`. Match on the code, since its message may be reworded. Later releases
add codes, so expect ones that are not listed here.

| Kind | Meaning |
| --- | --- |
| error | The command cannot run, and exits 2. In a report, it is why one object, app or release could not be handled. |
| refusal | The server, the client or a repair refuses an object. It is in the object's \`errors\`. |
| warning | The apply goes through, with an effect to check. It is in the object's \`warnings\`. |
| caveat | The run could not know something, or assumed it. It is in \`caveats\`, or on stderr if there is no report. |
| finding | A problem that \`audit\` or \`helm status --check\` has found. |

| Code | Kind | Meaning |
| --- | --- | --- |
${rows.join('\n')}`);
