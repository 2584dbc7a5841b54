import { readSources } from '../../io/sources.ts';
import { type Applier, chooseApplier as choose } from '../../plan/clients/choose-applier.ts';
import type { ClientFlags } from '../client-flags.ts';

/** The program that the flags describe. */
export async function chooseApplier(flags: ClientFlags & { readonly namespace?: string }): Promise<Applier> {
  return choose({ ...flags, appFile: flags.appFile && (await readSources(flags.appFile)) });
}
