/** Exit codes. When several apply, `failed` wins over `refused`, and `refused` over `findings`. */
export const EXIT = { clean: 0, findings: 1, failed: 2, refused: 3 } as const;
export type ExitCode = (typeof EXIT)[keyof typeof EXIT];

/** What a job's entry returns. */
export interface Result<Report> {
  readonly report: Report;
  readonly exitCode: ExitCode;
}
