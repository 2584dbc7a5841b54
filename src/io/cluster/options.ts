import { FieldwiseError } from '../../model/errors/errors.ts';

/** kubectl's connection flags, under the names that the command line parser gives them. */
export interface ClusterFlags {
  readonly kubeconfig?: string;
  readonly context?: string;
  readonly cluster?: string;
  readonly user?: string;
  readonly server?: string;
  readonly token?: string;
  readonly certificateAuthority?: string;
  readonly clientCertificate?: string;
  readonly clientKey?: string;
  readonly insecureSkipTlsVerify?: boolean;
  readonly tlsServerName?: string;
  readonly as?: string;
  readonly asGroup?: readonly string[];
  readonly asUid?: string;
  /** Whole seconds, or a duration such as `1m30s`. `0` sets no limit. Without it, a minute of silence ends a request. */
  readonly requestTimeout?: string;
}

export type Environment = Readonly<Record<string, string | undefined>>;

export interface ConnectOptions extends ClusterFlags {
  /** Overrides the context's namespace. */
  readonly namespace?: string;
  /** Called once with each warning that a read brings. A write returns its own. */
  readonly onWarning?: (message: string) => void;
  /** Called once, when a request has gone unanswered for some seconds. */
  readonly onStall?: (message: string) => void;
  /** Stands in for the environment of this process. */
  readonly env?: Environment;
  /** Where a pod's service account is mounted, if not in the usual place. */
  readonly serviceAccountDir?: string;
}

const UNIT_MS: Readonly<Record<string, number>> = { ns: 1e-6, us: 1e-3, µs: 1e-3, ms: 1, s: 1e3, m: 6e4, h: 36e5 };
const TERM = /(\d+(?:\.\d*)?|\.\d+)(ns|us|µs|ms|s|m|h)/gy;
const LONGEST_TIMER_MS = 2 ** 31 - 1;

/** The milliseconds of a `--request-timeout`, or undefined for no limit. */
export function parseTimeout(text = '0'): number | undefined {
  const duration = /^\d+$/.test(text) ? `${text}s` : text;
  const terms = [...duration.matchAll(TERM)];
  if (terms.map(([term]) => term).join('') !== duration) {
    throw new FieldwiseError('INVALID_TIMEOUT', '--request-timeout is not a duration', {
      hint: 'Give a number with a unit, such as 30s or 2m, or 0 for no limit.',
    });
  }
  const total = terms.reduce((sum, [, amount, unit = '']) => sum + Number(amount) * (UNIT_MS[unit] ?? 0), 0);
  return total === 0 ? undefined : Math.min(Math.ceil(total), LONGEST_TIMER_MS);
}
