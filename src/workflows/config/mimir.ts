import type { JsonMap } from '../../model/object/value.ts';
import type { Profile } from './profile.ts';

const SECRET_KEYS = [
  'secret_access_key',
  'session_token',
  'account_key',
  'connection_string',
  'service_account',
  'service_account_token',
  'password',
  'basic_auth_password',
  'secret_id',
  'token',
  'key',
];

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
    secret:
      /[.-](secret-access-key|account-key|connection-string|service-account|password|secret-id|(acl|session|account)-token|auth\.token(\.token)?)$/,
  },
  mask: '********',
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
      secrets: new RegExp(`(^|\\.)(${[...SECRET_KEYS, ...(early ? [] : ['acl_token'])].join('|')})$`),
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
