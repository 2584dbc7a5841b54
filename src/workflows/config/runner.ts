/** One short run of an application's own program. It gets nothing from a manifest's environment. */
export interface RunRequest {
  /** The image that holds the program. A runner that has its own copy of the program ignores it. */
  readonly image: string;
  readonly args: readonly string[];
  /** A file for the program to read. The runner stores it and puts `flag=path` before `args`. */
  readonly file?: { readonly flag: string; readonly text: string };
}

export interface RunResult {
  readonly exitCode: number;
  readonly stdout: string;
  /** May quote the program's input, secrets included. */
  readonly stderr: string;
  /** Set when it was the container engine that failed, so that `stderr` is its message and not the program's. */
  readonly engineFailure?: { readonly message: string; readonly hint: string };
}

/** Runs a program to its end. It rejects with a FieldwiseError when the program cannot start or does not end. */
export interface Runner {
  run(request: RunRequest): Promise<RunResult>;
}
