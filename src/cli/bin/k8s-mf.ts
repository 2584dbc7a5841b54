#!/usr/bin/env node
import { runK8sMf } from '../compat/k8s-mf/program.ts';

await runK8sMf(process.argv.slice(2));
