// What the plugins' `serve` functions share.
import type { Diagnostic, Place } from './diagnostic.js';
import { matchZone } from './zones.js';

/** Says how the plugin answers, or returns undefined to pass the query on. */
export type Serve<Handler> = (request: Request) => Handler | undefined;

/** A query on its way down the chain. */
export interface Request {
  name: string;
  type: string;
  readonly clients: readonly string[];
  readonly rewrites: AppliedRewrite[];
  readonly doubts: Doubt[];
}

export interface AppliedRewrite {
  readonly place: Place;
  readonly from: string;
  readonly to: string;
  /** Without this, the answer's records carry the new name, and glibc's resolver discards them. */
  readonly restoresAnswer: boolean;
}

export interface Doubt {
  readonly place: Place;
  readonly about: 'import' | 'zone' | 'view' | 'plugin' | 'acl' | 'hosts file';
}

/** Nothing answers. `by` is the plugin that ends the query, or `server` if no plugin takes it. */
export interface NoHandler extends Diagnostic {
  readonly kind: 'none';
  readonly by: 'acl' | 'rewrite' | 'template' | 'hosts' | 'server';
}

/** The message is half a sentence, about the queries that end here. */
export function noHandler(by: NoHandler['by'], place: Place, message: string, fix: string): NoHandler {
  return { kind: 'none', by, place, message, fix };
}

export function fallsThrough(fallthrough: readonly string[], { name }: Request): boolean {
  return matchZone(name, fallthrough) !== undefined;
}
