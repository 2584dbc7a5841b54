#!/usr/bin/env node
import { adaptArguments } from '../callers.ts';
import { runProgram } from '../program.ts';

await runProgram(adaptArguments(process.argv.slice(2)));
