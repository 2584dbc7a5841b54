#!/usr/bin/env node
import { CONFIG_GENERATE } from '../compat/config.ts';
import { runDropIn } from '../compat/drop-in.ts';

await runDropIn(CONFIG_GENERATE, process.argv.slice(2));
