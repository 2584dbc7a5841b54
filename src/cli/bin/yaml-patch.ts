#!/usr/bin/env node
import { setFlagsFromString } from 'node:v8';
import { runDropIn } from '../compat/drop-in.ts';
import { yamlPatch } from '../compat/yaml-patch.ts';

// A run is over before the optimising compiler's inlining pays back the CPU time that it takes.
setFlagsFromString('--no-turbo-inlining');
await runDropIn(yamlPatch, process.argv.slice(2));
