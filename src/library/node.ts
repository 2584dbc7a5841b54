// Everything that `fieldwise/node` exports: the library, with files and clusters.
import { connect as connectClient } from '../io/cluster/client.ts';
import { connectedState } from '../io/cluster/state.ts';
import { readSourceTexts } from '../io/files/read.ts';
import { type Cluster, OPEN } from './cluster.ts';
import type { SourceText } from './input.ts';

export * from './index.ts';

/** Each option is kubectl's flag of the same name. */
export interface ConnectOptions {
  readonly kubeconfig?: string;
  readonly context?: string;
  readonly as?: string;
  readonly asGroup?: readonly string[];
  /** Such as `30s`. */
  readonly requestTimeout?: string;
}

/** The manifests in files and folders, as an input for `diff`, `plan` or `blame`. */
export async function readFiles(...paths: readonly string[]): Promise<SourceText[]> {
  const texts: SourceText[] = [];
  for await (const text of readSourceTexts(paths)) texts.push(text);
  return texts;
}

/** The cluster that kubectl would use. It dials at its first request, and needs no closing. */
export async function connect({
  kubeconfig,
  context,
  as,
  asGroup,
  requestTimeout,
}: ConnectOptions = {}): Promise<Cluster> {
  const client = await connectClient({ kubeconfig, context, as, asGroup, requestTimeout });
  return { server: client.server, [OPEN]: (options) => connectedState(client, options) };
}
