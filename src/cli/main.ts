// The entry of every program. Each loads only the code that it needs.
import type { DropIn } from './compat/drop-in.ts';
import type { GoFlags } from './compat/go-flags.ts';

type Program = (args: readonly string[]) => Promise<void>;

function dropIn<Flags extends GoFlags>(load: () => Promise<DropIn<Flags>>): Program {
  return async (args) => (await import('./compat/drop-in.ts')).runDropIn(await load(), args);
}

/** By the name of its file in dist/, less `.js`. */
export const PROGRAMS: Readonly<Record<string, Program>> = {
  async cli(args) {
    const [{ runProgram }, { adaptArguments }] = [await import('./program.ts'), await import('./callers.ts')];
    process.exitCode = (await runProgram(adaptArguments(args))).exitCode;
  },
  async 'kubectl-fieldwise'(args) {
    process.exitCode = (await (await import('./program.ts')).runProgram(args, 'kubectl fieldwise')).exitCode;
  },
  'yaml-patch': dropIn(async () => (await import('./compat/yaml-patch.ts')).YAML_PATCH),
  'k8s-defaults': dropIn(async () => (await import('./compat/k8s-defaults.ts')).K8S_DEFAULTS),
  'config-generate': dropIn(async () => (await import('./compat/config.ts')).CONFIG_GENERATE),
  'config-defaults': dropIn(async () => (await import('./compat/config.ts')).CONFIG_DEFAULTS),
  'k8s-mf': async (args) => (await import('./compat/k8s-mf/program.ts')).runK8sMf(args),
  async 'github-action'() {
    process.exitCode = await (await import('./github/action.ts')).runAction(process.env);
  },
};
