import type { Command } from 'commander';

export function addOwnershipCommands(_program: Command): void {}
