import { chmodSync, existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { toManifest } from '../../../src/model/object/sensitive.ts';
import { toDescriptor } from '../../../src/workflows/config/descriptor/descriptor.ts';
import { generateConfigs } from '../../../src/workflows/config/generate.ts';
import { folder } from '../../support/cli.ts';

const field = (name, fieldType, fieldDefaultValue, fieldFlag?) => ({
  kind: 'field',
  name,
  fieldType,
  fieldDefaultValue,
  fieldFlag,
});
const block = (name, ...blockEntries) => ({ kind: 'block', name, blockEntries });
const storage = (name, flag) =>
  block(
    name,
    field('region', 'string', '', `${flag}.region`),
    field('secret_access_key', 'string', '', `${flag}.secret-access-key`),
  );

const ENTRIES = [
  field('target', 'string', 'all', 'target'),
  block(
    'server',
    field('port', 'int', 8080, 'server.port'),
    field('verbose', 'boolean', false, 'server.verbose'),
    field('timeout', 'duration', 30e9, 'server.timeout'),
    field('peers', 'list of strings', [], 'server.peer'),
    field('external_url', 'url', {}, 'server.url'),
    field('initial_stream_window_size', 'int', null, 'server.window'),
    field('opens', 'time', null, 'server.opens'),
  ),
  block(
    'limits',
    field('rate', 'float', 10, 'limits.rate'),
    field('retention', 'duration', 0, 'limits.retention'),
    field('trackers', 'map of tracker name (string) to matcher (string)', {}, 'limits.trackers'),
    field('relabel', 'relabel_config...', null),
  ),
  storage('blocks_storage', 'blocks'),
  block('vault', block('auth', block('userpass', field('username', 'string', '', 'vault.username')))),
];

/** Made-up descriptors in Mimir's format. Releases with a `common` block read nulls and empty files differently. */
export const EARLY = block('', ...ENTRIES);
export const LATER = block('', ...ENTRIES, block('common', storage('storage', 'common')));

export const offline = (tree = LATER) => ({ kind: 'descriptor', descriptor: toDescriptor(tree, 'd.json') });
export const manifests = (...objects) =>
  objects.map((object, index) => toManifest(object, { file: 'app.yaml', line: index + 1 }));

export const store = (kind, name, sections, namespace?) => ({
  apiVersion: 'v1',
  kind,
  metadata: { name, ...(namespace && { namespace }) },
  ...sections,
});
export const configMap = (text) => store('ConfigMap', 'config', { data: { 'mimir.yaml': text } });

/** A Deployment that mounts the ConfigMap `config` at /etc/mimir, unless told otherwise. */
export const deployment = (container = {}, { name = 'mimir', volume = { configMap: { name: 'config' } } } = {}) => ({
  apiVersion: 'apps/v1',
  kind: 'Deployment',
  metadata: { name, namespace: 'metrics' },
  spec: {
    template: {
      metadata: { labels: { zone: 'a' } },
      spec: {
        volumes: [
          { name: 'config', ...volume },
          { name: 'scratch', emptyDir: {} },
        ],
        containers: [
          {
            name: 'main',
            image: 'grafana/mimir:2.13.0',
            args: ['-config.file=/etc/mimir/mimir.yaml'],
            volumeMounts: [{ name: 'config', mountPath: '/etc/mimir' }],
            ...container,
          },
        ],
      },
    },
  },
});

/** The one configuration of these objects, with its caveats' codes and words. */
export async function generate(objects, method = offline(), options = {}) {
  const { configs } = await generateConfigs(manifests(...objects), method, options);
  const [{ config, caveats }] = configs;
  return { config, codes: caveats.map(({ code }) => code), said: caveats.map(({ message }) => message).join('\n') };
}

/** A program that records its arguments, the variables that steer a loader or docker, and its configuration file, and then runs `body`. */
export function standIn(name, body = `console.log('target: all')`) {
  const dir = folder({
    [name]: `#!${process.execPath}
      const fs = require('fs');
      const args = process.argv.slice(2);
      const mount = args.includes('--volume') ? args[args.indexOf('--volume') + 1].split(':')[0] : undefined;
      const path = mount ?? args.find((arg) => arg.startsWith('-config.file='))?.slice(13);
      const file = path && { path, text: fs.readFileSync(path, 'utf8'), folderMode: fs.statSync(require('path').dirname(path)).mode & 0o777 };
      fs.appendFileSync(__dirname + '/calls', JSON.stringify({ args, env: [process.env.LD_PRELOAD, process.env.NODE_OPTIONS, process.env.DOCKER_HOST], file }) + '\\n');
      ${body}`,
  });
  chmodSync(join(dir, name), 0o755);
  const log = join(dir, 'calls');
  const calls = () => (existsSync(log) ? readFileSync(log, 'utf8').trim().split('\n').map(JSON.parse) : []);
  return { dir, path: join(dir, name), calls };
}
