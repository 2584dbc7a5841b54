import type { Command } from 'commander';
import { addAudit } from './audit.ts';
import { addBlame } from './blame.ts';
import { addDisown } from './disown.ts';
import { addExtract } from './extract.ts';
import { addMigrate } from './migrate.ts';
import { addTakeover } from './takeover.ts';
import { addUndo } from './undo.ts';
import { addWhy } from './why.ts';

export function addOwnershipCommands(program: Command): void {
  for (const add of [addBlame, addWhy, addExtract, addAudit, addTakeover, addDisown, addMigrate, addUndo]) add(program);
}
