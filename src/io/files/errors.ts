import { FieldwiseError } from '../../model/errors/errors.ts';

const REASONS: Readonly<Record<string, string>> = {
  ENOENT: 'no such file or folder',
  EACCES: 'permission denied',
  EPERM: 'permission denied',
  EISDIR: 'it is a folder',
  ENOTDIR: 'part of the path is not a folder',
  ELOOP: 'its symbolic links form a loop',
  ENAMETOOLONG: 'the name is too long',
  EFBIG: 'it is past the limit on the size of a file',
  EDQUOT: 'the disk quota is used up',
  EEXIST: 'a file of that name is in the way',
  ENOSPC: 'the disk is full',
  EROFS: 'the file system is read-only',
  ERR_FS_FILE_TOO_LARGE: 'it is too large',
  ERR_STRING_TOO_LONG: 'it is too large',
};

/** The code of a failed system call, such as `ENOENT`. */
export function errorCode(error: unknown): string | undefined {
  return error instanceof Error ? (error as NodeJS.ErrnoException).code : undefined;
}

/** A failed file operation in the user's words. Any other error is returned as it is. */
export function fileError(action: 'read' | 'write', path: string, error: unknown): unknown {
  const code = errorCode(error);
  if (code === undefined || error instanceof FieldwiseError) return error;
  const message = `cannot ${action} ${path}: ${REASONS[code] ?? code}`;
  return new FieldwiseError(action === 'read' ? 'CANNOT_READ' : 'CANNOT_WRITE', message, { cause: error });
}
