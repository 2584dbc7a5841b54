#!/usr/bin/env node
import { CONFIG_DEFAULTS } from '../compat/config.ts';
import { runDropIn } from '../compat/drop-in.ts';

await runDropIn(CONFIG_DEFAULTS, process.argv.slice(2));
