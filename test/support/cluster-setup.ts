// Starts the control plane that the cluster tests share.
import type { TestProject } from 'vitest/node';
import { type Address, startControlPlane } from './control-plane.ts';

declare module 'vitest' {
  interface ProvidedContext {
    controlPlane: Address;
  }
}

export default async function setup(project: TestProject) {
  const { request: _request, kubectl: _kubectl, stop, ...address } = await startControlPlane();
  project.provide('controlPlane', address);
  return stop;
}
