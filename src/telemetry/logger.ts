import { type DestinationStream, type Logger, pino } from 'pino';
import { escapeLines } from '../text/escape.js';

/** One JSON object a line, on standard output unless given a destination. */
export function createLogger(level: string, destination?: DestinationStream): Logger {
  return pino(
    {
      level,
      base: undefined,
      timestamp: pino.stdTimeFunctions.isoTime,
      formatters: { level: (label) => ({ level: label }) },
      // Lines quote tenants' objects, and JSON leaves characters such as U+009B and U+202E for a terminal to obey.
      hooks: { streamWrite: escapeLines },
    },
    destination,
  );
}
