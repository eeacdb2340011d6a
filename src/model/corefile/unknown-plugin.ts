// CoreDNS says "Unknown directive" for many different mistakes. This tells them apart.
import { isStockPlugin, STOCK_PLUGINS } from './catalog.js';
import { code, CorefileError, nearest } from './diagnostic.js';
import { PLUGINS } from './plugins/index.js';
import { formatLine, isOnSameLine, type Token } from './tokens.js';
import { NEWEST, Release } from './version.js';

const RENAMED = new Map([
  ['proxy', { to: 'forward', why: '`proxy` was removed in CoreDNS 1.5' }],
  ['metrics', { to: 'prometheus', why: 'the metrics plugin is called `prometheus`' }],
]);

/** A build with more plugins may take the line. */
export class UnknownPluginError extends CorefileError {
  readonly plugin: string;

  constructor(name: Token, message: string, fix: string) {
    super(name, message, fix);
    this.plugin = name.text;
  }
}

/** Whether a build with more plugins could have one of this name. */
export function canBePluginName(text: string): boolean {
  return /^[a-z][\w-]*$/i.test(text) && !isStockPlugin(text.toLowerCase());
}

/** The stock plugin that a name is likelier to be a misspelling of than the name of a plugin from elsewhere. */
export function misspeltPlugin(name: string): string | undefined {
  // Of the external plugins that coredns.io lists, only this one is so near.
  return name === 'kubernetai' ? undefined : nearest(name, STOCK_PLUGINS, name.length > 7 ? 2 : 1);
}

export function unknownPlugin([name, ...rest]: readonly [Token, ...Token[]]): CorefileError {
  const args = rest.filter((word) => isOnSameLine(name, word));
  const refuse = (message: string, fix: string): CorefileError =>
    canBePluginName(name.text) ? new UnknownPluginError(name, message, fix) : new CorefileError(name, message, fix);
  const instead = (plugin: string): string => `Write ${code(formatLine([plugin, ...args]))}.`;
  const message = `${code(name.text)} is not a plugin of CoreDNS`;

  const renamed = RENAMED.get(name.text);
  if (renamed) return refuse(renamed.why, instead(renamed.to));
  if (name.text.includes('\\n')) return escapedLineBreaks(name);
  if (name.text === '{') return refuse('this `{` follows no plugin', 'Remove it.');
  if (name.text.endsWith('{'))
    return refuse(`${code(name.text)} is read as one word`, instead(`${name.text.slice(0, -1)} {`));
  if (/[.:]/.test(name.text) && !name.text.endsWith(':') && args.at(-1)?.text === '{') {
    const fix =
      'Close the block above with `}`, or move this one out of it. A file that is imported inside a block can hold only plugins.';
    return refuse(`the server block ${code(name.text)} is inside another`, fix);
  }
  const owners = [...PLUGINS].filter(([, plugin]) =>
    Object.hasOwn(plugin.syntax(new Release(NEWEST)).options ?? {}, name.text),
  );
  if (name.text === 'upstream') return refuse(message, 'To send queries on, write it as in `forward . 192.0.2.53`.');
  if (owners.length > 0) {
    return refuse(
      `${code(name.text)} is an option, and not a plugin`,
      'Move it between the braces of the plugin that it is for.',
    );
  }
  const meant = nearest(name.text, STOCK_PLUGINS);
  if (meant !== undefined) return refuse(message, instead(meant));
  return refuse(message, 'Remove the line.');
}

export function escapedLineBreaks(word: Token): CorefileError {
  const fix = 'In YAML, write `Corefile: |` and put the lines below it.';
  return new CorefileError(word, 'the text has `\\n` where it needs line breaks', fix);
}
