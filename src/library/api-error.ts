import type { Notice } from '../model/errors/errors.ts';

const STATUS = {
  Forbidden: 403,
  Conflict: 409,
  AlreadyExists: 409,
  NotFound: 404,
  Invalid: 422,
  InternalError: 500,
} as const;

/** A write that the in-memory API server refused. Only a message that a policy or a CRD computes can quote a value. */
export class ApiError extends Error {
  override readonly name = 'ApiError';
  /** As in a real server's Status. */
  readonly reason: keyof typeof STATUS;
  /** The HTTP status code that goes with the reason. */
  readonly status: number;
  /** One for each field at fault. A conflict between managers names the other `manager`. */
  readonly causes: readonly (Notice & { readonly manager?: string })[];

  constructor(reason: ApiError['reason'], message: string, causes: ApiError['causes']) {
    super(message);
    this.reason = reason;
    this.status = STATUS[reason];
    this.causes = causes;
  }
}
