/** `${NAME}`, as envsubst and Flux read it, with a default or another operator after the name. `$${NAME}` is text. */
export const VARIABLE = /(?<!\$)\$\{([A-Za-z_]\w{0,255})([-:=#%/^,][^{}\n]{0,1024})?\}/g;

// Unicode keeps these two for a program's own use, so no manifest holds them.
const OPEN = '\ufdd0';
const CLOSE = '\ufdd1';

/** Hides the braces of variables from the parser, which would refuse `[${A}, ${B}]`. No position changes. */
export function maskVariables(text: string): string {
  return text.replace(VARIABLE, (variable) => `$${OPEN}${variable.slice(2, -1)}${CLOSE}`);
}

export function unmaskVariables(text: string): string {
  return text.includes(OPEN) ? text.replaceAll(OPEN, '{').replaceAll(CLOSE, '}') : text;
}
