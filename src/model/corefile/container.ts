/** What is at a path. `unknown` is whatever the objects in hand don't show, such as a Secret or a host path. */
export type FileEntry = { readonly text: string } | 'directory' | 'missing' | 'unknown';

/** What CoreDNS finds around it when it starts. A relative path starts from its working directory. */
export interface Container {
  /** An environment variable: empty if it is not set, and undefined if that can't be told. */
  env(name: string): string | undefined;
  read(path: string): FileEntry;
  /** The names in a directory, or undefined if they can't be told. */
  list(directory: string): readonly string[] | undefined;
}
