import type { Finding, FuzzReport } from './fuzz.ts';

const clip = (value: unknown, length: number): string => JSON.stringify(value)?.slice(0, length) ?? 'nothing';

/** What like findings have in common: the place, or the server's complaint without its names and values. */
function signature({ where, server, model }: Finding): string {
  const message: string | undefined = (server as any)?.message;
  const text = where.startsWith('/')
    ? where
    : `${where}: ${message?.replace(/^.*? is invalid: \[?/, '') ?? String(model)}`;
  return text
    .replace(/^\/metadata\/managedFields\/\S+ /, 'entry ')
    .replace(/spec.(jobTemplate.spec.)?template.spec|template.spec/g, 'spec')
    .replace(/value: (".*?"|\{.*\}|\[.*\]|-?\d+)/g, '')
    .replace(/\[.*?\]/g, '[]')
    .slice(0, 150);
}

/** Findings in groups, the largest first, each with one example. */
export function summarise(findings: readonly Finding[]): string[] {
  const groups = new Map<string, Finding[]>();
  for (const finding of findings) groups.set(signature(finding), [...(groups.get(signature(finding)) ?? []), finding]);
  return [...groups]
    .sort(([, left], [, right]) => right.length - left.length)
    .map(([name, group]) => {
      const { kind, case: number, write, live, where, server, model } = group[0]!;
      const values = where.includes(', not ') ? '' : `: server ${clip(server, 150)}, model ${clip(model, 150)}`;
      const request = [write.verb, write.subresource, !live && 'new'].filter(Boolean).join(' ');
      return `${group.length} ${name} (${kind} #${number}, ${request})${values}`;
    });
}

export function totals({ writes, disagreements, unchecked, excused, unreached }: FuzzReport): string {
  return (
    `${writes.stored} writes stored, ${writes.conflict} in conflict and ${writes.invalid} refused. ` +
    `${disagreements.length} disagreements, ${excused.length} more with a caveat, ` +
    `${unchecked.length} refusals for unchecked values, ${unreached.length} fields never accepted.`
  );
}
