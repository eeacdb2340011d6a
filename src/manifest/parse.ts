import { isMapping as isObject } from '../meta/schema.js';
import { ManifestError } from './error.js';
import { LIMITS } from './limits.js';
import { loadYaml } from './load.js';
import { Source, type PathStep } from './source.js';
import { TOO_DEEP, type Piece } from './piece.js';
import { LargeInteger, MERGE_KEY_PREFIX } from './scalars.js';

export type Mapping = Record<string, unknown>;

export function isMapping(value: unknown): value is Mapping {
  return isObject(value) && !(value instanceof LargeInteger);
}

/** What a value is charged against the alias limit, besides its characters. */
const VALUE_COST = 8;
const MAY_HOLD_LARGE_INTEGER = /[:,[]\s*-?\d{16,}\s*[,}\]]/;

function setKey(mapping: Mapping, key: string, value: unknown): void {
  if (key !== '__proto__') mapping[key] = value;
  else Object.defineProperty(mapping, key, { value, enumerable: true, writable: true, configurable: true });
}

/** Turns the pieces of one input into JSON values. */
export class PieceParser {
  private allowance = LIMITS.aliasAllowance;

  parse(piece: Piece): unknown {
    if (piece.syntax === 'json' && !MAY_HOLD_LARGE_INTEGER.test(piece.text)) {
      try {
        return JSON.parse(piece.text);
      } catch {
        // kubectl tries YAML next, which takes trailing commas. Its errors, unlike V8's, don't quote the input.
      }
    }
    const allowance = Math.max(this.allowance, 0) + LIMITS.aliasGrowth * piece.text.length;
    this.allowance = Math.min(allowance, LIMITS.aliasGrowth * Math.max(piece.text.length, LIMITS.aliasAllowance));
    return this.expand(loadYaml(piece), piece, []);
  }

  /** Copies a loaded value, so that aliases share nothing, and applies its merge keys. */
  private expand(value: unknown, piece: Piece, path: PathStep[]): unknown {
    this.allowance -= VALUE_COST + (typeof value === 'string' ? value.length : 0);
    if (this.allowance < 0) {
      const reason = `aliases expand past the limit of ${LIMITS.aliasGrowth} times the input`;
      throw refuse(piece, path.slice(0, 2), reason);
    }
    if (typeof value === 'string') {
      // V8 keeps a whole text alive for the sake of one substring. Joining and cutting again makes a copy.
      return value.startsWith(MERGE_KEY_PREFIX) ? '<<' : ` ${value}`.slice(1);
    }
    if (Number.isNaN(value)) throw refuse(piece, path, 'JSON has no infinity or NaN; quote the value');
    if (!Array.isArray(value) && !isMapping(value)) return value;
    if (path.length >= LIMITS.depth) throw refuse(piece, path.slice(0, 2), TOO_DEEP);

    const child = (step: PathStep, content: unknown): unknown => {
      path.push(step);
      const expanded = this.expand(content, piece, path);
      path.pop();
      return expanded;
    };
    if (Array.isArray(value)) return value.map((item, index) => child(index, item));

    const mapping: Mapping = {};
    for (const [key, content] of Object.entries(value)) {
      this.allowance -= key.length;
      if (key === '[object Object]')
        throw refuse(piece, path, 'a mapping used as a key; is this an unrendered template?');
      if (!key.startsWith(MERGE_KEY_PREFIX)) {
        setKey(mapping, key, child(key, content));
        continue;
      }
      // Against the YAML specification, kubectl lets a merge override the keys that stand before it.
      for (const merged of [child('<<', content)].flat().reverse()) {
        if (!isMapping(merged))
          throw refuse(piece, [...path, '<<'], 'a merge key needs a mapping or a list of mappings');
        for (const [mergedKey, mergedValue] of Object.entries(merged)) setKey(mapping, mergedKey, mergedValue);
      }
    }
    return mapping;
  }
}

function refuse(piece: Piece, path: PathStep[], reason: string): ManifestError {
  return ManifestError.at(
    Source.of(piece)
      .child(...path)
      .locate(),
    reason,
  );
}
