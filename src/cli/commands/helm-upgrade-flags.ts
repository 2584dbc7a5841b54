// The flags of `helm upgrade`, in Helm 3 and 4, so that a real command line can be planned as it is.
import { type Command, InvalidArgumentError, Option } from 'commander';
import { repeatable } from '../flags.ts';

/** These go to the user's helm as they are. They say where the chart comes from, and how it is rendered. */
const PASSED_ON = [
  '--ca-file <file>',
  '--cert-file <file>',
  '--content-cache <folder>',
  '--dependency-update',
  '--devel',
  '--enable-dns',
  '--key-file <file>',
  '--keyring <file>',
  '--pass-credentials',
  '--password <password>',
  '--plain-http',
  '--registry-config <file>',
  '--repository-cache <folder>',
  '--repository-config <file>',
  '--skip-schema-validation',
  '--username <name>',
  '--verify',
].map((flags) => new Option(flags));

/** These change no object, and not how Helm ends. */
const IGNORED = [
  '--burst-limit <number>',
  '--color <when>',
  '--colour <when>',
  '--debug',
  '--description <text>',
  '--dry-run',
  '--hide-notes',
  '--history-max <number>',
  '--qps <number>',
  '--render-subchart-notes',
  '--timeout <duration>',
].map((flags) => new Option(flags));

/** The plan does not follow these, and says so where they could matter. */
const UNFOLLOWED = ['--cleanup-on-fail', '--disable-openapi-validation', '--wait-for-jobs'];

/** Helm's names for our cluster flags. */
const ALIASES: ReadonlyMap<string, string> = new Map([
  ['--kube-apiserver', '--server'],
  ['--kube-as-group', '--as-group'],
  ['--kube-as-user', '--as'],
  ['--kube-ca-file', '--certificate-authority'],
  ['--kube-tls-server-name', '--tls-server-name'],
  ['--kube-token', '--token'],
]);

/** The values that `=` may give to a flag that stands alone, and whether they turn it on. */
const SWITCH_VALUES: Readonly<Record<string, readonly [on: RegExp, off: RegExp]>> = {
  '--wait': [/^(?:watcher|legacy|true)$/, /^(?:hookOnly|false)$/],
  '--dry-run': [/^(?:client|server|true)$/, /^(?:none|false)$/],
};
const BOOLEAN = [/^(?:1|t|true)$/i, /^(?:0|f|false)$/i] as const;
const RESERVED_LABEL = /(?:^|,)(name|owner|status|version|createdAt|modifiedAt)=/;

export function addUpgradeFlags(plan: Command): void {
  const others = [
    ...UNFOLLOWED.map((flag) => new Option(flag)),
    new Option('--hide-secret').conflicts('showSecrets'),
    new Option('--kube-insecure-skip-tls-verify'),
    new Option('-l, --labels <labels>').argParser(releaseLabels),
  ];
  for (const flag of [...PASSED_ON, ...IGNORED, ...others]) plan.addOption(flag.hideHelp());
  for (const flag of writeFlags()) plan.addOption(flag.helpGroup('How Helm writes:'));
  for (const flag of chartFlags()) plan.addOption(flag.helpGroup('How Helm renders the chart:'));
  const parse = plan.parseOptions.bind(plan);
  plan.parseOptions = (words) => parse(respelled(words, plan.options));
}

/** The flags for the user's helm, as Helm takes them. */
export function passedOnFlags(plan: Command): string[] {
  return PASSED_ON.flatMap((option) => {
    const value: unknown = plan.getOptionValue(option.attributeName());
    return value === undefined ? [] : `--${option.name()}${typeof value === 'string' ? `=${value}` : ''}`;
  });
}

export function unfollowedFlags(plan: Command): string[] {
  return UNFOLLOWED.filter((flag) => plan.getOptionValue(new Option(flag).attributeName()));
}

/** Rewrites what only Helm's parser takes: `--atomic=true`, `--wait=legacy`, `-o table` and the `--kube-` names. */
function respelled(words: readonly string[], options: readonly Option[]): string[] {
  const result: string[] = [];
  const rest = [...words];
  for (let word = rest.shift(); word !== undefined; word = rest.shift()) {
    if (word === '--') return [...result, word, ...rest];
    const [given = '', attached] = word.split(/=(.*)/s);
    const name = ALIASES.get(given) ?? given;
    const option = options.find(({ long, short }) => name === long || name === short);
    if (option?.required) {
      const value = attached ?? rest.shift();
      result.push(
        name,
        ...(value === undefined ? [] : [option.long === '--output' && value === 'table' ? 'text' : value]),
      );
    } else if (option && attached !== undefined) {
      const [on, off] = SWITCH_VALUES[name] ?? BOOLEAN;
      if (!off.test(attached)) result.push(on.test(attached) ? name : word);
      // As in Helm, the last use of a flag counts.
      else if (result.includes(name)) result.splice(result.indexOf(name), 1);
    } else result.push(word);
  }
  return result;
}

/** They go on the release's record, and on none of its objects. */
function releaseLabels(labels: string): string {
  const reserved = RESERVED_LABEL.exec(labels)?.[1];
  if (reserved) throw new InvalidArgumentError(`Helm keeps the label "${reserved}" for itself, and would refuse this.`);
  return labels;
}

function writeFlags(): Option[] {
  return [
    new Option(
      '--server-side <when>',
      'auto follows the latest revision, or the target of a rollback (default: auto)',
    ).choices(['auto', 'true', 'false']),
    new Option('--force-conflicts', 'server-side only: take the fields that other managers own'),
    new Option('--force-replace', 'client-side only: replace each object whole'),
    new Option('--force', "Helm 3's name for --force-replace"),
    new Option('--take-ownership', 'adopt objects that exist and are not marked as part of the release'),
    new Option('--rollback-on-failure', 'also plan the rollback that follows a failed upgrade').conflicts('rollback'),
    new Option('--atomic', "Helm 3's name for --rollback-on-failure").conflicts('rollback'),
    new Option('--wait', 'Helm waits for the workloads, and so fails if their pods are refused'),
    new Option('--no-hooks', 'run no hooks'),
    new Option('--skip-crds', 'do not install crds/'),
    new Option('--create-namespace', "create the release's namespace in an install"),
    new Option('-i, --install', 'changes nothing: a release that does not exist is always planned as an install'),
    new Option('--helm-version <major>', 'the Helm that will write (default: the one that renders, else 4)').choices([
      '3',
      '4',
    ]),
  ];
}

function chartFlags(): Option[] {
  return [
    new Option('--helm <program>', 'the helm to run (default: HELM_BIN, else helm)'),
    repeatable('-f, --values <file>', 'a values file, a URL, or - for stdin (repeatable)'),
    ...['set', 'set-string', 'set-file', 'set-json', 'set-literal'].map((name) =>
      repeatable(`--${name} <key=value>`, "as Helm's (repeatable)"),
    ),
    ...['--reuse-values', '--reset-values', '--reset-then-reuse-values'].map((name) => new Option(name, "as Helm's")),
    new Option('--version <constraint>', "the chart's version"),
    new Option('--repo <url>', 'the repository that has the chart'),
    new Option('--post-renderer <name>', "as Helm's"),
    repeatable('--post-renderer-args <argument>', "as Helm's (repeatable)"),
  ];
}
