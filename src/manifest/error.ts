/** Lines and columns count from 1. */
export interface Position {
  line: number;
  column: number;
}

export interface SourcePosition extends Position {
  file: string;
}

function formatPosition({ file, line, column }: SourcePosition): string {
  return `${file}:${line}:${column}`;
}

/** Input that can't be read. The reason never quotes a value, since the file may hold a Secret. */
export class ManifestError extends Error {
  constructor(
    readonly file: string,
    readonly reason: string,
    readonly position?: Position,
  ) {
    super(`${position ? formatPosition({ ...position, file }) : file}: ${reason}`);
  }

  static at({ file, line, column }: SourcePosition, reason: string): ManifestError {
    return new ManifestError(file, reason, { line, column });
  }
}

const SYSTEM_ERRORS: Record<string, string> = {
  ENOENT: 'no such file or folder',
  ENOTDIR: 'no such file or folder',
  EACCES: 'permission denied',
  EISDIR: 'is a folder',
  ELOOP: 'too many symbolic links',
};

/** Anything but an input or system error is a bug, and is thrown again. */
export function asManifestError(file: string, error: unknown): ManifestError {
  if (error instanceof ManifestError) return error;
  if (error instanceof Error && 'syscall' in error && 'code' in error) {
    return new ManifestError(file, SYSTEM_ERRORS[String(error.code)] ?? `can't be read (${String(error.code)})`);
  }
  throw error;
}
