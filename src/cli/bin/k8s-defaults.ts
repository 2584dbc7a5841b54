#!/usr/bin/env node
import { runDropIn } from '../compat/drop-in.ts';
import { K8S_DEFAULTS } from '../compat/k8s-defaults.ts';

await runDropIn(K8S_DEFAULTS, process.argv.slice(2));
