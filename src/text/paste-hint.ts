/** For a YAML syntax error: what pasting from a web page has left behind. A parser trips over it only further on. */
export function pasteHint(text: string): string {
  if (/^```/m.test(text)) return '; remove the Markdown code fence';
  return /[:-]\u00a0|^ *\u00a0/m.test(text) ? '; replace the no-break spaces with plain ones' : '';
}
