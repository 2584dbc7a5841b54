// Starts the control planes that the cluster tests share.
import { readFileSync } from 'node:fs';
import type { TestProject } from 'vitest/node';
import { type Address, startControlPlane } from './control-plane.ts';

declare module 'vitest' {
  interface ProvidedContext {
    bareControlPlanes: Address[];
    fullControlPlane: Address | undefined;
  }
}

export default async function setup({ vitest, provide }: TestProject) {
  const files = vitest.state.getPaths().filter((path) => path.endsWith('.cluster.test.ts'));
  // Some files break discovery or grant the viewer rights for a while, so two files never use one bare plane at once.
  const workers = Math.max(1, Math.min(files.length, vitest.config.maxWorkers));
  const needsFull = files.some((file) => readFileSync(file, 'utf8').includes('fullCluster'));
  const planes = await Promise.all([
    ...Array.from({ length: workers }, () => startControlPlane()),
    ...(needsFull ? [startControlPlane({ bare: false, controllers: true })] : []),
  ]);
  const addresses = planes.map(({ request: _request, kubectl: _kubectl, stop: _stop, ...address }) => address);
  provide('bareControlPlanes', addresses.slice(0, workers));
  provide('fullControlPlane', addresses[workers]);
  return () => Promise.all(planes.map(({ stop }) => stop()));
}
