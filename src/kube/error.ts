/** The API server answered, and said no. A call that got no answer throws a plain Error. */
export class ApiError extends Error {
  override readonly name = 'ApiError';

  constructor(
    /** The HTTP status. */
    readonly status: number,
    /** The server's own words. */
    readonly detail: string,
    call: string,
    readonly retryAfterMs?: number,
  ) {
    super(`${call}: the API server answered ${status}: ${detail}`);
  }
}

export function hasStatus(error: unknown, ...statuses: number[]): error is ApiError {
  return error instanceof ApiError && statuses.includes(error.status);
}
