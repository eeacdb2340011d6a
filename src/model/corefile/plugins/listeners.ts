// The plugins that open ports, or choose the addresses for DNS's.
import { code, CorefileError, type Place } from '../diagnostic.js';
import { type Directive, optionOf } from '../syntax.js';
import { textsOf } from '../tokens.js';
import {
  address,
  duration,
  hostPort,
  integer,
  isServiceName,
  oneOf,
  splitHostPort,
  type Value,
  word,
} from '../values.js';
import type { Plugin } from './plugin.js';

/** An HTTP endpoint of CoreDNS's. */
export interface HttpListener {
  readonly place: Place;
  readonly plugin: string;
  /** Empty for every address. */
  readonly host: string;
  /** As written. It may be a name from /etc/services. */
  readonly port: string;
}

export interface Bind {
  readonly place: Place;
  /** Addresses and interfaces, as written. */
  readonly hosts: readonly string[];
}

function listenerOf(directives: readonly [Directive, ...Directive[]], usual: string): HttpListener {
  const { name, args } = directives.findLast((directive) => directive.args.length > 0) ?? directives[0];
  const { host = '', port = '' } = splitHostPort(args[0]?.text ?? usual) ?? {};
  return { place: name, plugin: name.text, host, port };
}

/** Unlike `ready` and `prometheus`, `health` and `pprof` end the process when they can't listen. */
function checkPort({ place, plugin, port }: HttpListener, usual: string): void {
  if (isServiceName(port) || (/^\+?\d*$/.test(port) && Number(port) <= 65535)) return;
  throw new CorefileError(
    place,
    `${code(plugin)} can't listen on port ${code(port)}`,
    `Write ${code(`${plugin} ${usual}`)}.`,
  );
}

export const health: Plugin<{ health: HttpListener }> = {
  syntax: () => ({
    example: 'health :8080',
    repeats: 'read',
    optional: [hostPort],
    options: { lameduck: { example: 'lameduck 5s', required: [duration()] } },
  }),
  setUp(directives) {
    const listener = listenerOf(directives, ':8080');
    checkPort(listener, ':8080');
    return { health: listener };
  },
};

export const ready: Plugin<{ ready: HttpListener }> = {
  syntax: (release) => ({
    example: 'ready',
    repeats: 'refused',
    optional: [hostPort],
    ...(release.since('1.12.2') && {
      options: { monitor: { example: 'monitor continuously', required: [oneOf('until-ready', 'continuously')] } },
    }),
  }),
  setUp: (directives) => ({ ready: listenerOf(directives, ':8181') }),
};

export const prometheus: Plugin<{ prometheus: HttpListener }> = {
  syntax: (release) => ({
    example: 'prometheus :9153',
    repeats: 'refused',
    optional: [hostPort],
    ...(release.since('1.14.3') && {
      options: { runtime_metrics: { example: 'runtime_metrics' }, tls: { example: 'tls FILE', required: [word] } },
    }),
  }),
  setUp: (directives) => ({ prometheus: listenerOf(directives, 'localhost:9153') }),
};

export const pprof: Plugin = {
  syntax: () => ({
    example: 'pprof localhost:6053',
    repeats: 'refused',
    optional: [hostPort],
    options: { block: { example: 'block 1', optional: [integer()] } },
  }),
  setUp(directives) {
    checkPort(listenerOf(directives, 'localhost:6053'), 'localhost:6053');
    return {};
  },
};

// Linux allows 15 characters. A name of digits and dots is taken for a mistyped address.
const INTERFACE = /^(?=.*[a-z])[\w.@-]{1,15}$/i;

const host: Value = {
  what: 'an IP address, or since CoreDNS 1.8.4 an interface',
  accepts: (text, release) => address.accepts(text, release) || (INTERFACE.test(text) && release.since('1.8.4')),
};

export const bind: Plugin<{ bind: Bind }> = {
  syntax: (release) => ({
    example: 'bind 0.0.0.0',
    repeats: 'read',
    required: [host],
    more: host,
    ...(release.since('1.8.4') && {
      options: { except: { example: 'except 127.0.0.1', required: [host], more: host } },
    }),
  }),
  setUp(directives) {
    const hosts = directives.flatMap((directive) => {
      const except = new Set(textsOf(optionOf(directive, 'except')?.args ?? []));
      return textsOf(directive.args).filter((text) => !except.has(text));
    });
    return { bind: { place: directives[0].name, hosts } };
  },
};
