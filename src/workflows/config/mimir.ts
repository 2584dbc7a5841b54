import type { JsonMap } from '../../model/object/value.ts';
import type { Profile } from './profile.ts';

/**
 * A descriptor does not say which fields are secret. These are the endings of the names that Mimir's secrets have, so
 * that one which a later release adds, such as Kafka's `sasl_password`, is masked too.
 */
const SECRET_ENDINGS = [
  'password',
  'secret',
  'secret_id',
  'secret_key',
  'access_key',
  'account_key',
  'api_key',
  'private_key',
  'connection_string',
  'service_account',
].join('|');

/** Grafana Mimir. */
export const MIMIR: Profile = {
  name: 'Mimir',
  repository: /(^|\/)grafana\/mimir(-alpine)?$/,
  program: 'mimir',
  defaultImage: 'grafana/mimir:2.0.0',
  flags: {
    file: 'config.file',
    expandEnv: 'config.expand-env',
    print: 'print.config',
    withoutField: ['mem-ballast-size-bytes', 'debug.mutex-profile-fraction', 'debug.block-profile-rate'],
    secret: new RegExp(`[.-](${SECRET_ENDINGS.replaceAll('_', '-')}|token)$`),
  },
  mask: '********',
  stripsNewlines: (image) => {
    // A tag that is no version, such as `latest`, is taken for a current release.
    const [, major, minor] = /:v?(\d+)\.(\d+)[^/:]*$/.exec(image.replace(/@.*/, '')) ?? [];
    return major === undefined || Number(major) > 2 || (Number(major) === 2 && Number(minor) >= 14);
  },
  facts: (topLevelKeys) => {
    // A descriptor has no version. Of the two releases observed, 2.0.0 lacks `common` and 2.13.0 has it.
    const early = !topLevelKeys.includes('common');
    return {
      defaults: [
        [/\.instance_id$/, 'docker'],
        [/\.instance_interface_names$/, ['eth0']],
        [/^compactor\.block_ranges$/, ['2h0m0s', '12h0m0s', '24h0m0s']],
        [/\.block_ranges_period$/, ['2h0m0s']],
        [/\.initial_(stream|connection)_window_size$/, '63KiB1023B'],
        [/_tls_config\.key$/, null],
      ],
      // 2.0.0 prints Consul's token.
      secrets: new RegExp(`(^|[._])(${SECRET_ENDINGS}|${early ? '(?<!acl_)' : ''}token)$|(^|\\.)key$`),
      prometheusDurations: /^limits\./,
      sizes: /\.initial_(stream|connection)_window_size$/,
      optionalBlocks: /^vault\.auth\.\w+$/,
      itemDefaults: new Map<string, JsonMap>([
        ['relabel_config...', { separator: ';', regex: '(.*)', replacement: '$1', action: 'replace' }],
        ['blocked_queries_config...', { pattern: '', regex: false }],
      ]),
      inherited: ['blocks_storage', 'ruler_storage', 'alertmanager_storage'].map((to) => ({
        from: 'common.storage',
        to,
      })),
      nullIsZero: early,
      refusesEmptyFile: !early,
    };
  },
};
