import type { Command } from 'commander';

export function addRewrite(_program: Command): void {}
