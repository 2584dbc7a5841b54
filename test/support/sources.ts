import { nodeHost } from '../../src/io/host.ts';
import { loadManifests } from '../../src/workflows/sources.ts';

export const HOST = nodeHost({}, { warn() {} });
export const readSources = (paths: readonly string[]) => loadManifests(paths, 'literal', HOST);
