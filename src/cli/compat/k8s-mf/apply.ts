// k8s-mf's conflicts and dry-run-apply, which ask the server.
import { conflictCauses } from '../../../cluster/dry-run/conflicts.ts';
import { errorsIn } from '../../../cluster/dry-run/notices.ts';
import { inNamespace } from '../../../cluster/placement.ts';
import { resolveKind } from '../../../cluster/resolve.ts';
import type { Read } from '../../../io/cluster/objects.ts';
import { describeNotices } from '../../../model/errors/errors.ts';
import { withoutEntries } from '../../../model/fields/entries.ts';
import { identityOf } from '../../../model/object/identity.ts';
import { isSensitive } from '../../../model/object/sensitive.ts';
import { type JsonMap, stringAt } from '../../../model/object/value.ts';
import { maskNoticeAlways } from '../../../workflows/redact/notice.ts';
import { print } from '../../terminal.ts';
import { classifyName } from './classify.ts';
import { type GlobalFlags, connectTo, readFirst } from './input.ts';
import { fail, printLines, printObject, refOf, structJson } from './output.ts';

interface Flags extends GlobalFlags {
  readonly file: string;
  readonly manager: string;
  readonly output: string;
  readonly force?: boolean;
  readonly commit?: boolean;
  readonly showDiff?: boolean;
  readonly showManagedFields?: boolean;
}

interface Item {
  readonly field: string;
  readonly manager: string;
  readonly category: string;
}

interface Answer {
  readonly ref: string;
  readonly before?: JsonMap;
  /** Absent when there are conflicts. */
  readonly result?: JsonMap;
  readonly items: readonly Item[];
}

async function apply(flags: Flags): Promise<Answer> {
  if (!flags.manager) fail('--manager is required');
  const manifest = await readFirst(flags.file);
  const [identity, ref] = [identityOf(manifest), refOf(manifest)];
  if (!identity.name) fail('the manifest has no metadata.name');
  const client = await connectTo(flags);
  const lookup = resolveKind(await client.discovery(), identity);
  if (lookup.outcome !== 'served') fail(`no matches for kind "${identity.kind}" in version "${identity.apiVersion}"`);
  const { resource } = lookup;
  const id = {
    name: identity.name,
    namespace: resource.namespaced ? identity.namespace || flags.namespace || 'default' : '',
  };
  const read = flags.showDiff ? await client.get(resource, id) : undefined;
  if (read && 'error' in read) throw read.error;
  const before = read?.outcome === 'found' ? read.object : undefined;

  const body = inNamespace(manifest, id.namespace);
  const options = { fieldManager: flags.manager, force: flags.force, dryRun: !flags.commit };
  const written = await client.write(resource, { ...id, ...options, verb: 'apply', body });
  if (written.outcome === 'unknown') throw written.error;
  if (written.outcome === 'accepted') return { ref, before, result: written.object, items: [] };
  const items = conflictCauses(written.status).map((cause) => {
    const manager = /"([^"]*)"/.exec(stringAt(cause, 'message'))?.[1] ?? '';
    return { field: stringAt(cause, 'field'), manager, category: classifyName(manager).category };
  });
  if (items.length) return { ref, items };
  const isSecret = isSensitive(manifest) || mayBeSensitive(read ?? (await client.get(resource, id)));
  const errors = errorsIn(written.status).map((error) => (isSecret ? maskNoticeAlways(error) : error));
  return fail(`${ref}: ${describeNotices(errors)}`);
}

/** A refusal may quote the live object too. */
function mayBeSensitive(live: Read): boolean {
  return live.outcome === 'found' ? isSensitive(live.object) : live.outcome !== 'absent';
}

function itemLines(items: readonly Item[]): string[] {
  return items.map(({ field, manager, category }) => `  ${field}  —  owned by "${manager || 'unknown'}" (${category})`);
}

export async function conflicts(flags: Flags): Promise<void> {
  const { manager } = flags;
  const { ref, items } = await apply(flags);
  if (flags.output === 'json')
    return print(`${structJson({ resource: ref, manager, conflicts: items.length ? items : null }, 2)}\n`);
  if (!items.length)
    return printLines([
      `No conflicts: applying ${ref} as "${manager}" would not contend with any other field manager.`,
    ]);
  printLines([
    `Applying ${ref} as "${manager}" would conflict with ${items.length} field(s):`,
    ...itemLines(items),
    '',
    'Re-apply with --force (dry-run-apply --force) to take ownership of these fields.',
  ]);
}

export async function dryRunApply(flags: Flags): Promise<void> {
  const { manager } = flags;
  const { before, result, items } = await apply(flags);
  if (!result) {
    printLines([`Applying as "${manager}" would conflict with ${items.length} field(s):`, ...itemLines(items)]);
    fail(`apply as "${manager}" would conflict; re-run with --force to take ownership`);
  }
  printLines([flags.commit ? `# Applied as "${manager}".` : `# Server dry-run as "${manager}" (nothing persisted).`]);
  if (flags.showDiff) {
    printLines(['# --- current (before) ---', ...(before ? [] : ['# (does not exist yet)'])]);
    if (before) printObject(withoutEntries(before), 'yaml');
    printLines(['# --- result (after) ---']);
  }
  printObject(flags.showManagedFields ? result : withoutEntries(result), flags.output);
}
