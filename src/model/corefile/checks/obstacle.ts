import { code, type Diagnostic } from '../diagnostic.js';
import type { Hosts } from '../plugins/hosts.js';
import type { Route } from '../route.js';
import { formatLine } from '../tokens.js';
import { displayName } from '../zones.js';

/** The line that keeps a query from the plugin that should answer it. The message is half a sentence. */
export function obstacle({ handler, rewrites, server }: Route): Diagnostic {
  const { place } = handler;
  const by = handler.kind === 'none' ? handler.by : handler.kind;
  const [rewrite] = rewrites;
  if (by === 'acl')
    return {
      place,
      message: 'this line of `acl` turns the queries away',
      fix: "Above it, allow the pods' range, as in `allow net 10.244.0.0/16`.",
    };
  if (by === 'hosts' && server?.plugins.hosts) return hostsObstacle(server.plugins.hosts);
  if (handler.kind === 'template') {
    return {
      place,
      message: '`template` answers them itself',
      fix: 'Name its zone, as in `template IN A corp.example {`, or add a narrower `match` and `fallthrough`.',
    };
  }
  if (by === 'template') {
    return {
      place,
      message: '`template` ends every query in its zones that it does not match',
      fix: 'Add a line `fallthrough` to its block.',
    };
  }
  if (rewrite) {
    const message = `\`rewrite\` turns a name such as ${code(displayName(rewrite.from))} into ${code(displayName(rewrite.to))}`;
    return { place: rewrite.place, message, fix: 'Make the rule match only the names that it is for.' };
  }
  if (by === 'rewrite')
    return { place, message: '`rewrite` makes invalid names of them', fix: 'Correct its replacement.' };
  if (handler.kind === 'unknown') {
    return {
      place,
      message: `${code(handler.plugin)} takes them first`,
      fix: 'Name the zones that it is for, or move it to a server block for those zones.',
    };
  }
  if (handler.kind === 'kubernetes') {
    const zone = code(displayName(handler.zone));
    return {
      place,
      message: `\`kubernetes\` takes all of ${zone}, and answers NXDOMAIN`,
      fix: `Remove ${zone} from its zones.`,
    };
  }
  return { place, message: 'no plugin takes them', fix: 'Add `forward . /etc/resolv.conf`.' };
}

function hostsObstacle({ place, directive, fallthrough }: Hosts): Diagnostic {
  const [first, ...zones] = directive.args;
  if (first && zones.length === 0 && /^[\w-]+(\.[\w-]+)+\.?$/.test(first.text)) {
    return {
      place,
      message: `\`hosts\` reads ${code(first.text)} as the name of a file, so it takes every name, and it has no \`fallthrough\``,
      fix: `Add a line \`fallthrough\` at the end of its block, or write ${code(formatLine(['hosts /dev/null', first, '{']))}.`,
    };
  }
  return fallthrough.length === 0
    ? {
        place,
        message: '`hosts` has no `fallthrough`, so it fails every name that it does not list',
        fix: 'Add a line `fallthrough` at the end of its block.',
      }
    : {
        place,
        message: `\`hosts\` falls through only for ${code(fallthrough.slice(0, 3).map(displayName).join(' '))}`,
        fix: 'Write `fallthrough` alone on its line.',
      };
}
