import type { Command } from 'commander';

export function addConfig(_program: Command): void {}
