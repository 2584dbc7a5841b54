import type { Command } from 'commander';

export function addSnapshot(_program: Command): void {}
