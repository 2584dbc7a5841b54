// Everything that `fieldwise/node` exports: the library, with files and clusters.
import { connect as connectClient } from '../io/cluster/client.ts';
import { connectionOf } from '../io/cluster/state.ts';
import { nodeHost } from '../io/host.ts';
import { formatYaml } from '../model/yaml/write.ts';
import { loadManifests, loadTexts, needsRendering } from '../workflows/sources.ts';
import { type Cluster, CONNECTION } from './commands.ts';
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

/** The manifests in files and folders, as an input for `diff`, `plan` or `blame`. An overlay, a chart or `REF:PATH` is rendered. */
export async function readFiles(...paths: readonly string[]): Promise<SourceText[]> {
  const texts: SourceText[] = [];
  const host = nodeHost({}, { warn() {} });
  for (const path of paths) {
    if (!(await needsRendering(path, host)))
      for await (const text of loadTexts([path], 'literal', host)) texts.push(text);
    else
      for (const { object, source } of await loadManifests([path], 'desired', host))
        texts.push({ file: source.file, text: '\n'.repeat(source.line - 1) + formatYaml(object) });
  }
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
  return { server: client.server, [CONNECTION]: connectionOf(client) };
}
