// What rendering needs from the machine. `io/programs` provides it.
import type { Notice } from '../../model/errors/errors.ts';
import type { Folder, Tree, TreeFile } from './tree.ts';

/** One run of a program on a private copy of some files. Its output is remembered by all that is stated here. */
export interface Job {
  readonly program: 'kustomize' | 'helm' | 'jsonnet';
  /** All that the program may read, by path. A string is a file's text. */
  readonly files: ReadonlyMap<string, TreeFile | string>;
  /** Texts that stand apart from the files, such as values, so that jobs can share one copy of a chart. */
  readonly texts?: readonly string[];
  /** Given the folder with the files, and the path of each text. Join a user's value to its flag with `=`. */
  readonly args: (folder: string, texts: readonly string[]) => readonly string[];
  /** Turns the output into the text that is remembered and returned, which may be quicker to read. */
  readonly convert?: (stdout: string) => string;
  /** Lets kustomize run the user's Helm. */
  readonly runsHelm?: boolean;
  /** Makes this a second run of the same job. `later` also runs it in another second and time zone. */
  readonly repeat?: 'now' | 'later';
}

/** The job's folder is left out of the paths in `stderr`. */
export type JobResult = { readonly stdout: string } | { readonly stderr: string };

/** With `semver`, the highest tag in that range takes the place of `ref`. */
export interface TagChoice {
  readonly semver?: string;
  /** For Argo CD, `semver` may be a name too: in git where no tag is in the range, and in a registry first of all. */
  readonly mayBeName?: boolean;
  /** Flux passes over a tag with fewer than three numbers, and Argo CD does not. */
  readonly needsThreeNumbers?: boolean;
  /** A regular expression that the tag must match. */
  readonly semverFilter?: string;
}

/** Something to pull. `insecure` means plain HTTP. */
export type Remote =
  /** `ref` is a commit, a branch, a tag or a full ref. */
  | ({ readonly type: 'git'; readonly url: string; readonly ref: string } & TagChoice)
  /** The tree is the chart's own folder. For `oci://`, `url` lacks the name, and `version` may be a digest. */
  | {
      readonly type: 'chart';
      readonly url: string;
      readonly name: string;
      readonly version: string;
      readonly insecure?: boolean;
    }
  /** `ref` is a tag or a digest. */
  | ({ readonly type: 'artifact'; readonly url: string; readonly ref: string; readonly insecure?: boolean } & TagChoice)
  /** The tree has one file, `file`. */
  | { readonly type: 'file'; readonly url: string };

export interface Pulled extends Tree {
  /** Set offline, when a branch, a tag or a range was answered with what it last stood for. */
  readonly mayBeStale?: boolean;
}

export interface RenderHost {
  readonly run: (job: Job) => Promise<JobResult>;
  /** From the cache if it can be. Offline it fetches nothing, and throws for what the cache lacks. */
  readonly pull: (remote: Remote) => Promise<Pulled>;
  /** The content of a `.tgz`. Its files are called `name/PATH`. */
  readonly unpack: (archive: Uint8Array, name: string) => Promise<Folder>;
  /** SHA-256, in hex. */
  readonly hash: (text: string) => string;
}

/** The user's repository. */
export interface Repository {
  /** The URLs of its remotes. */
  readonly urls: readonly string[];
  /** The branches for which the tree under review stands. */
  readonly defaultBranches: () => Promise<readonly string[]>;
  /** The tags that the clone has. */
  readonly tags: () => Promise<readonly string[]>;
  /** A revision that the clone has, or undefined. */
  readonly revision: (ref: string) => Promise<Tree | undefined>;
}

export interface RenderSettings {
  /** `--source`: trees that stand in for URLs. */
  readonly sources?: ReadonlyMap<string, Tree>;
  /** `--entry`: entry points that stand outside the tree, by the names of their clusters. */
  readonly entries?: ReadonlyMap<string, TreeFile>;
  /** `--var`. */
  readonly variables?: ReadonlyMap<string, string>;
  /** Such as `1.34`. */
  readonly kubeVersion: string;
  /** The APIs that the cluster has beside those that its apps define or use, as a chart asks for them. */
  readonly apis?: ReadonlySet<string>;
  /** Whether errors may quote a program's own message, which may hold values. */
  readonly showSecrets?: boolean;
}

/** What a renderer works with, and how it tells what it read and what it could not know. */
export interface RenderContext {
  readonly host: RenderHost;
  readonly settings: RenderSettings;
  readonly use: (file: TreeFile) => void;
  readonly caveat: (notice: Notice) => void;
}

export interface Checkout extends Repository {
  /** Its top folder. */
  readonly top: string;
  readonly isGit: boolean;
  /** The files that a commit of everything would have: those on disk, less what git ignores. */
  readonly workingTree: () => Promise<Tree>;
  /** Like `revision`, but it throws for a revision that the clone lacks. Its files are called `prefix` and their path, by default `REF:PATH`. */
  readonly treeAt: (ref: string, prefix?: string) => Promise<Tree>;
  /** Runs git in the repository. Give it only commands that read. */
  readonly git: (...args: string[]) => Promise<{ readonly exitCode: number; readonly stdout: string }>;
  /** A path of the user's, from the top. */
  readonly pathOf: (path: string) => string;
}

/** Each is the command line flag of the same name. */
export interface RepositoryOptions {
  /** Files of apps that are applied from outside the repository. Each is the entry point of a cluster. */
  readonly entry?: readonly string[];
  /** Each `URL=DIR`. */
  readonly source?: readonly string[];
  /** Each `KEY=VALUE`. */
  readonly var?: readonly string[];
  readonly offline?: boolean;
  readonly kubeVersion?: string;
  readonly showSecrets?: boolean;
}

export interface OpenRepository {
  readonly host: RenderHost;
  readonly repository: Checkout;
  readonly onProgress?: (done: number, started: number, task?: string) => void;
  /** Throws if the run was told to stop. Long work calls it now and then. */
  readonly checkStop: () => Promise<void>;
  /** The user's paths, from the top of the repository. */
  readonly paths: readonly string[];
  /** The settings for rendering one of its trees. A `--source` inside the repository is a folder of that tree. */
  readonly settingsFor: (tree: Tree) => RenderSettings;
}
