/** For messages. A password that was not escaped may hold any character, so it is taken to run to the last `@`. */
export function withoutCredentials(url: string): string {
  return url.replace(/(?<=\/\/).*@/s, '***@').replace(/\?.*/s, '');
}
