// The policy's string formats that Helm's schema validator doesn't know, as patterns for the chart to check.
import generatePolicySchema from './policy-schema.js';

const OCTET = '0*(25[0-5]|2[0-4][0-9]|1?[0-9]?[0-9])';
const IPV4 = `${OCTET}([.]${OCTET}){3}`;
const GROUP = '0*[0-9a-fA-F]{1,4}';
const LAST_32_BITS = `(${GROUP}:${GROUP}|${IPV4})`;

/** What may follow `::`, given room for that many groups. */
function tail(room) {
  if (room < 2) return room === 1 ? `(${GROUP})?` : '';
  return `(${GROUP}|(${GROUP}:){0,${room - 2}}${LAST_32_BITS})?`;
}

const compressed = Array.from({ length: 8 }, (_, head) => `${head ? `(${GROUP}:){${head}}` : ':'}:${tail(7 - head)}`);
const IPV6 = `((${GROUP}:){6}${LAST_32_BITS}|${compressed.join('|')})`;
const IPV4_MAPPED = `([0:]*:0*[fF]{4}:${LAST_32_BITS}|(0+:){5}0*[fF]{4}:.*)`;

/** A string has a format if it matches `pattern` and not `except`. Both read the same in Go as in JavaScript. */
export const FORMATS = {
  address: { pattern: `^(${IPV4}|${IPV6})$` },
  cidr: {
    pattern: `^(${IPV4}(/0*(3[0-2]|[12]?[0-9]))?|${IPV6}(/0*(12[0-8]|1[01][0-9]|[0-9]?[0-9]))?)$`,
    // A mapped address is read as IPv4, so its prefix can't reach into the first 96 bits.
    except: `^${IPV4_MAPPED}/0*(9[0-5]|[0-8]?[0-9])$`,
  },
};
const KNOWN_TO_HELM = ['date'];
// JavaScript's \S, which the server uses, excludes more kinds of space than Go's.
const NOT_BLANK = { pattern: '[^\\s\\v\\p{Z}\\x{feff}]' };

function formatsIn(schema, path = []) {
  const { title, format, pattern, items, properties = {} } = schema;
  if (pattern === '\\S') return [{ path, title, ...NOT_BLANK }];
  if (format && !KNOWN_TO_HELM.includes(format)) {
    if (!FORMATS[format]) throw new Error(`the chart can't check the format "${format}": add it to FORMATS`);
    return [{ path, title, ...FORMATS[format] }];
  }
  const children = items ? [['*', items]] : Object.entries(properties);
  return children.flatMap(([step, child]) => formatsIn(child, [...path, step]));
}

export default function generate() {
  const formats = formatsIn(JSON.parse(generatePolicySchema()['policies/schema.json']));
  const lines = formats.map((format) => `  ${JSON.stringify(format)}`);
  return { 'manifests/chart/generated/policy-formats.json': `[\n${lines.join(',\n')}\n]\n` };
}
