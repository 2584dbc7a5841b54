#!/usr/bin/env node
import { runDropIn } from '../compat/drop-in.ts';
import { yamlPatch } from '../compat/yaml-patch.ts';

await runDropIn(yamlPatch, process.argv.slice(2));
