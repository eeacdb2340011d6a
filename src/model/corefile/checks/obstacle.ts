import { code, type Diagnostic } from '../diagnostic.js';
import { lackOfFallthrough } from '../plugins/hosts.js';
import { type Route, unanswered } from '../route.js';
import { displayName } from '../zones.js';

/** The line that keeps a query from the plugin that should answer it. The message is half a sentence. */
export function obstacle({ handler, rewrites, server }: Route): Diagnostic {
  const { place } = handler;
  const [rewrite] = rewrites;
  if (handler.kind === 'hosts' && server?.plugins.hosts) return lackOfFallthrough(server.plugins.hosts);
  if (handler.kind === 'template') {
    return {
      place,
      message: '`template` answers them itself',
      fix: 'Name its zone, as in `template IN A corp.example {`, or add a narrower `match` and `fallthrough`.',
    };
  }
  if (rewrite && (handler.kind !== 'none' || handler.by === 'rewrite' || handler.by === 'server')) {
    const message = `\`rewrite\` turns a name such as ${code(displayName(rewrite.from))} into ${code(displayName(rewrite.to))}`;
    return { place: rewrite.place, message, fix: 'Make the rule match only the names that it is for.' };
  }
  if (handler.kind === 'none') return handler;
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
  return unanswered(place);
}
