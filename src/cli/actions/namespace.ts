import { contextNamespace } from '../../io/cluster/target.ts';
import { FieldwiseError } from '../../model/errors/errors.ts';
import type { StateFlags } from '../state-flags.ts';
import { warn } from '../terminal.ts';

/** `-n`, else the context's namespace, else `default`. It only reads files. */
export async function defaultNamespace(flags: StateFlags): Promise<string> {
  if (flags.namespace) return flags.namespace;
  try {
    return await contextNamespace(flags, process.env);
  } catch (error) {
    // Work that needs no cluster goes on without a kubeconfig that the user did not ask for.
    if (!(error instanceof FieldwiseError) || flags.kubeconfig || flags.context) throw error;
    warn(`${error.message}; objects without a namespace are taken to be in "default"`);
    return 'default';
  }
}
