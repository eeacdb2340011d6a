import { readdirSync, readFileSync } from 'node:fs';

/** Another build's cli/main.js, to measure beside this one. */
export const { OTHER_MAIN } = process.env;

export const quantile = (values, share) =>
  values.toSorted((a, b) => a - b)[Math.min(Math.floor(values.length * share), values.length - 1)];
export const median = (values) => quantile(values, 0.5);

/** The CPU time of all of a process's threads, in microseconds. */
export function cpuTime(pid) {
  const threads = readdirSync(`/proc/${pid}/task`);
  return threads.reduce(
    (sum, thread) => sum + parseInt(readFileSync(`/proc/${pid}/task/${thread}/schedstat`, 'utf8')) / 1000,
    0,
  );
}

export const peakMebibytes = (pid) => /VmHWM:\s*(\d+)/.exec(readFileSync(`/proc/${pid}/status`, 'utf8'))[1] / 1024;

/** Resolves to how long the work took, in milliseconds. */
export async function timed(work) {
  const start = performance.now();
  await work();
  return performance.now() - start;
}

/** Takes a sample from each contender in turn, so that a noisy spell hits all alike, and gives each one's median. */
export async function interleave(rounds, contenders) {
  const names = Object.keys(contenders);
  const samples = Object.fromEntries(names.map((name) => [name, []]));
  for (let round = 0; round < rounds; round++) {
    for (const index of names.keys()) {
      const name = names[(index + round) % names.length];
      samples[name].push(await contenders[name]());
    }
  }
  return Object.fromEntries(names.map((name) => [name, median(samples[name])]));
}

const rounded = (value) => (typeof value === 'number' ? Number(value.toPrecision(3)) : value);

export function report(what, figures) {
  const parts = Object.entries(figures)
    .filter(([, value]) => value !== undefined)
    .map(([name, value]) => `${name} ${rounded(value)}`);
  console.log(`${what}: ${parts.join(', ')}`);
}

export function target(what, value, most) {
  console.log(`  ${value <= most ? 'met   ' : 'MISSED'} ${what}: ${rounded(value)} (at most ${most})`);
}
