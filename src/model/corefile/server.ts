import type { CorefileError, Place } from './diagnostic.js';
import type { ParsedCorefile } from './parse.js';
import type { Acl } from './plugins/acl.js';
import type { Backend } from './plugins/backends.js';
import type { Forward } from './plugins/forward.js';
import type { Hosts } from './plugins/hosts.js';
import type { Kubernetes } from './plugins/kubernetes.js';
import type { Bind, HttpListener } from './plugins/listeners.js';
import type { Rewrite } from './plugins/rewrite.js';
import type { Template } from './plugins/template.js';
import type { Directive } from './syntax.js';
import type { Token } from './tokens.js';
import type { Version } from './version.js';

/** The plugins of a server block that bear on where a query goes, or on the pods' probes. */
export interface Plugins {
  readonly acl?: readonly Acl[];
  readonly rewrite?: readonly Rewrite[];
  readonly template?: readonly Template[];
  readonly hosts?: Hosts;
  readonly kubernetes?: Kubernetes;
  readonly backends?: readonly Backend[];
  readonly forward?: readonly Forward[];
  readonly loop?: Place;
  readonly view?: Place;
  /** Where it gets the search list from. */
  readonly autopath?: Token;
  readonly bind?: Bind;
  readonly health?: HttpListener;
  readonly ready?: HttpListener;
  readonly prometheus?: HttpListener;
}

/** One zone of a server block, on one port. */
export interface ServedZone {
  /** Before 1.14.7 this keeps its capitals, and then no query matches it. */
  readonly zone: string;
  readonly scheme: string;
  readonly port: number;
  readonly key: Token;
}

export interface Server {
  readonly place: Place;
  readonly zones: readonly ServedZone[];
  readonly plugins: Plugins;
  /** The lines of the plugins whose arguments are read. */
  readonly directives: readonly Directive[];
  /** Plugins that are not CoreDNS's own, or whose arguments are unknown or depend on something that is. */
  readonly unknown: readonly Token[];
}

/** A Corefile that one release of CoreDNS would start with. */
export interface Corefile extends Omit<ParsedCorefile, 'blocks'> {
  readonly version: Version;
  readonly servers: readonly Server[];
  /** The servers of each zone, in the file's order. */
  readonly byZone: ReadonlyMap<string, readonly (ServedZone & { readonly server: Server })[]>;
  /** Zones or ports that depend on an unknown variable. */
  readonly unknownKeys: readonly Token[];
  /** The options and values that it starts with only if it has more than the releases that the model knows. */
  readonly unknownWords: readonly CorefileError[];
}
