import { type DestinationStream, destination, type Logger, pino } from 'pino';
import { escapeLines } from '../text/escape.js';

// A write to standard output costs more than a verdict does, so lines share one. An exit writes what is left.
const BUFFER = { minLength: 12 * 1024, periodicFlush: 100 };

export const standardOutput = (): DestinationStream => destination(BUFFER);

/** One JSON object a line. */
export function createLogger(level: string, stream: DestinationStream): Logger {
  return pino(
    {
      level,
      base: undefined,
      timestamp: pino.stdTimeFunctions.isoTime,
      formatters: { level: (label) => ({ level: label }) },
      // Lines quote tenants' objects, and JSON leaves characters such as U+009B and U+202E for a terminal to obey.
      hooks: { streamWrite: escapeLines },
    },
    stream,
  );
}
