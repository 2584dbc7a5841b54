import type { Command } from 'commander';

export function addHelm(_program: Command): void {}
