// What a job needs from its caller. Node's host is in io/host.ts; the library's has neither files nor programs.
import type { EngineChoice } from '../cluster/engine.ts';
import type { ClusterState } from '../cluster/state.ts';
import type { FileLine } from '../model/errors/errors.ts';
import type { Manifest } from '../model/object/identity.ts';
import type { JsonMap } from '../model/object/value.ts';
import type { ClusterSchemas } from '../model/schema/cluster-catalog.ts';
import type { Discovery } from '../model/schema/discovery.ts';
import type { GateOverrides } from '../model/schema/feature-gates.ts';
import type { KindName } from '../model/schema/resource.ts';
import type { Runner } from './config/program.ts';
import type { EntryStore } from './ownership/repairs/write-back.ts';
import type { RecordAccess } from './ownership/subject/release.ts';
import type { SourceOptions } from './repository/app.ts';
import type { OpenRepository, RepositoryOptions } from './repository/host.ts';
import type { Edit } from './rewrite/edit-text.ts';
import type { OutputFile } from './rewrite/file-names.ts';
import type { Template } from '../model/template/parse.ts';

export interface Host {
  /** Says something that has no place in the report. */
  readonly warn: (message: string) => void;
  /** Without it, no source may be a path. */
  readonly files?: Files;
  readonly cluster?: ClusterAccess;
  readonly helmRecords?: () => Promise<RecordAccess>;
  /** Runs a local program, or container images if none is named. */
  readonly runner?: (program?: string) => Promise<Runner>;
  /** The objects of each path: a folder to render, or `REF:PATH`. */
  readonly renderSources?: (paths: readonly string[], options: SourceOptions) => Promise<Manifest[][]>;
  /** Runs a task on the repository that holds the paths, or the current folder. Its trees can be read until it ends. */
  readonly withRepository?: <T>(
    paths: readonly string[],
    options: RepositoryOptions,
    task: (opened: OpenRepository) => Promise<T>,
  ) => Promise<T>;
}

/** For the jobs that write files or run programs. */
export type FullHost = Required<Host>;

/** A path is a file, a folder, a pipe or `-`. */
export interface Files {
  /** The YAML and JSON files at or below a path. A file that is named directly counts whatever its extension. */
  readonly list: (path: string) => string[];
  /** What a path leads to. A pipe is a file. */
  readonly typeOf: (path: string) => 'file' | 'folder' | undefined;
  /** Every file below a path. None if the path is not a folder. */
  readonly listBelow: (path: string) => string[];
  readonly read: (file: string) => Promise<string>;
  /** A file's text in pieces that hold whole documents. */
  readonly stream: (file: string) => AsyncIterable<{ readonly text: string; readonly start: FileLine }>;
  /** A test for the files that are among these paths, or directly inside one of them. */
  readonly directlyIn: (paths: readonly string[]) => (file: string) => boolean;
  /** The user's own managers.yaml, if it exists. */
  readonly userManagers: () => string[];
  /** Call it before reading `inputs`, the paths that the output is made from. The files in `keep` must not change. */
  readonly openFolder: (
    dir: string,
    options: { readonly inputs: readonly string[]; readonly keep?: readonly string[]; readonly overwrite?: boolean },
  ) => Promise<OutputFolder>;
}

export interface OutputFolder {
  readonly isEmpty: boolean;
  /** The manifests that are not earlier output. Throws if none is left, or if they are a failed command's message. */
  readonly inputsAmong: (manifests: readonly Manifest[]) => Manifest[];
  /** Only the second check of `inputsAmong`. */
  readonly checkInput: (manifests: readonly Manifest[]) => void;
  /** The error for a folder that will not be replaced. */
  readonly refusal: (reason: string, hint: string) => Error;
  /** Edits each object in its file if the folder is an input, and otherwise writes one file for each object. */
  readonly writeObjects: (edits: readonly Edit[], template?: Template) => Promise<void>;
  /** Replaces the folder's content. That may include input files, unless they have comments. */
  readonly writeFiles: (files: readonly OutputFile[]) => Promise<void>;
  /** The same, but it refuses to change the files in `keep`, and replaces no input file. */
  readonly writeBeside: (files: readonly OutputFile[], keep: readonly string[]) => Promise<void>;
}

export interface ClusterAccess {
  /** With `ignoreWarnings`, the server's warnings about reads are not shown. */
  readonly connect: (options: { readonly ignoreWarnings?: boolean }) => Promise<Connection>;
  readonly isConfigured?: () => Promise<boolean>;
  /** The namespace of the kubeconfig's context. It only reads files. */
  readonly defaultNamespace?: () => Promise<string>;
  /** The flags that lead a printed command to the same cluster, as the same user. */
  readonly flags?: readonly string[];
}

/** A real cluster. Nothing is dialled until it is asked something. */
export interface Connection {
  readonly server: string;
  readonly state: (options: {
    readonly engine?: EngineChoice;
    readonly kubeVersion?: string;
    readonly featureGates?: GateOverrides;
    readonly crds: readonly JsonMap[];
  }) => ClusterState;
  readonly discovery: () => Promise<Discovery>;
  /** Such as `v1.34.3-eks-1`. */
  readonly gitVersion: () => Promise<string>;
  readonly readSchemas: (kinds: readonly KindName[]) => Promise<ClusterSchemas>;
  readonly managedFields: EntryStore;
}
