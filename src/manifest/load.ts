import { loadAll, YAMLException, type EventType, type LoadOptions, type State } from 'js-yaml';
import { pasteHint } from '../text/paste-hint.js';
import { ManifestError } from './error.js';
import { LIMITS } from './limits.js';
import { Lines, TOO_DEEP, type Piece } from './piece.js';
import { KUBECTL_SCHEMA } from './scalars.js';
import { maskVariables } from './variables.js';

/** Some of js-yaml's reasons quote the input, and an unquoted password may look like an alias or a tag. */
function safeReason(reason: string): string {
  if (reason.startsWith('unidentified alias')) return 'an alias without its anchor; quote a value that starts with *';
  if (reason.startsWith('nesting exceeded')) return TOO_DEEP;
  if (/\btag\b/.test(reason)) return 'a tag that does not fit its value; quote a value that starts with !';
  return reason;
}

/** Parses a piece as YAML. Aliases still share their values, merge keys are still keys, and variables are masked. */
export function loadYaml({ text, start, anchors }: Piece, listen?: (event: EventType, state: State) => void): unknown {
  const options: LoadOptions & { maxDepth: number } = {
    schema: KUBECTL_SCHEMA,
    json: true, // Of duplicate keys the last wins, as in kubectl.
    maxDepth: LIMITS.depth,
    listener: (event, state: State & { anchorMap?: object }) => {
      if (anchors) state.anchorMap = anchors;
      listen?.(event, state);
    },
  };
  const fail = (offset: number, reason: string): ManifestError =>
    new ManifestError(start.file, reason, new Lines(start, text).positionAt(Math.min(offset, text.trimEnd().length)));

  let documents: unknown[];
  try {
    documents = loadAll(maskVariables(text), null, options);
  } catch (error) {
    throw error instanceof YAMLException
      ? fail(error.mark.position, safeReason(error.reason) + pasteHint(text))
      : error;
  }
  if (documents.slice(1).some((document) => document != null)) {
    throw fail(Math.max(text.search(/^\.\.\./m), 0), 'kubectl ignores what follows; start the next document with ---');
  }
  return documents[0];
}
