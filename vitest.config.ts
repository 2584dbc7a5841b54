import { availableParallelism } from 'node:os';
import { defineConfig } from 'vitest/config';
import { BaseSequencer, type TestSpecification } from 'vitest/node';

const env = {
  // No test may find a cluster that it did not start.
  KUBECONFIG: '/nonexistent/kubeconfig',
  KUBERNETES_SERVICE_HOST: '',
  NO_COLOR: '1',
  // kubectl, Helm and Flux run briefly and often, so they need hardly collect garbage.
  GOGC: '400',
};

/** Node reads extra certificates at every start, which doubles a short run. Only an install of packages needs them. */
const loopbackEnv = { ...env, NODE_EXTRA_CA_CERTS: '' };

/** Each run would otherwise compile the same source again. */
const experimental = { fsModuleCache: true };

/** A long file that starts last leaves the other workers idle. */
const LONG = /\/(scenarios\.cluster|corpus\.cluster|gitops\/histories|flux-diff|secrets|package)\./;
class LongFirst extends BaseSequencer {
  override async sort(files: TestSpecification[]) {
    const sorted = await super.sort(files);
    return [true, false].flatMap((isLong) => sorted.filter(({ moduleId }) => LONG.test(moduleId) === isLong));
  }
}

export default defineConfig({
  test: {
    maxWorkers: Math.min(availableParallelism(), 4),
    sequence: { sequencer: LongFirst },
    globalSetup: ['test/support/scratch-setup.ts'],
    projects: [
      {
        test: {
          name: 'unit',
          experimental,
          include: ['test/**/*.test.ts'],
          exclude: ['**/*.{cluster,system}.test.ts'],
          env: loopbackEnv,
          isolate: false,
          testTimeout: 120_000,
        },
      },
      {
        test: {
          name: 'cluster',
          experimental,
          include: ['test/**/*.cluster.test.ts'],
          env: loopbackEnv,
          isolate: false,
          globalSetup: ['test/support/cluster-setup.ts'],
          testTimeout: 300_000,
          hookTimeout: 300_000,
        },
      },
      {
        test: {
          name: 'system',
          experimental,
          include: ['test/**/*.system.test.ts'],
          env,
          testTimeout: 120_000,
          hookTimeout: 300_000,
        },
      },
    ],
  },
});
