import { type OutputFile, fileNames, manifestFiles } from '../rewrite/file-names.ts';
import type { ConfigDefaultsResult } from './config-defaults.ts';
import type { GenerateResult } from './config-generate.ts';

/** `config-` and the workload's file name. All but the last container of a workload get their own name added. */
export function generatedFiles({ configs }: GenerateResult): OutputFile[] {
  const workloads = [...new Set(configs.map(({ workload }) => workload))];
  const names = new Map(fileNames(workloads).map((name, index) => [workloads[index], name]));
  return manifestFiles(
    configs.map(({ workload, container, config }, index) => {
      const suffix = configs[index + 1]?.workload === workload ? `-${container.replace(/[^\w-]/g, '_')}` : '';
      const file = `config-${names.get(workload)}`.replace(/(?=\.\w+$)/, suffix);
      return { object: config, source: { file, line: 1 } };
    }),
  );
}

/** Each configuration under the name of the file that it was read from. */
export function reducedFiles({ configs }: ConfigDefaultsResult): OutputFile[] {
  return manifestFiles(configs.map(({ input, config }) => ({ object: config, source: input.source })));
}
