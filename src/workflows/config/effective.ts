import { computeConfig } from './descriptor/compute.ts';
import type { Descriptor } from './descriptor/descriptor.ts';
import type { Effective, Launch } from './launch/launch.ts';
import type { Profile } from './profile.ts';
import { type Runner, printConfig } from './program.ts';

/** How the effective configuration is found: by running the container's image or a local program, or from a descriptor. */
export type ConfigMethod =
  | { readonly kind: 'image' | 'program'; readonly runner: Runner }
  | { readonly kind: 'descriptor'; readonly descriptor: Descriptor };

export async function effectiveConfig(launch: Launch, method: ConfigMethod, profile: Profile): Promise<Effective> {
  return method.kind === 'descriptor'
    ? computeConfig(launch, method.descriptor, profile)
    : printConfig(launch, method.runner, profile);
}
