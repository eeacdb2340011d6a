// Go's time.ParseDuration, with which CoreDNS and external-dns read durations.

const SECONDS: Readonly<Record<string, number>> = {
  ns: 1e-9,
  us: 1e-6,
  µs: 1e-6,
  μs: 1e-6,
  ms: 1e-3,
  s: 1,
  m: 60,
  h: 3600,
};
const DURATION_PART = /(\d+(?:\.\d*)?|\.\d+)([nu\u00b5\u03bcm]?s|m|h)/gy;

/** In seconds. Every number but 0 needs a unit, and there is none for days. */
export function parseDuration(text: string): number | undefined {
  const unsigned = text.replace(/^[+-]/, '');
  if (unsigned === '0') return 0;
  let [seconds, length] = [0, 0];
  for (const [part, amount, unit = ''] of unsigned.matchAll(DURATION_PART)) {
    seconds += Number(amount) * (SECONDS[unit] ?? 0);
    length += part.length;
  }
  if (length === 0 || length < unsigned.length || seconds > 2 ** 63 / 1e9) return undefined;
  return text.startsWith('-') ? -seconds : seconds;
}
