import type { Command } from 'commander';

export function addPlayground(_program: Command): void {}
