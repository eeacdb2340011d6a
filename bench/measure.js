import { readdirSync, readFileSync } from 'node:fs';

/** Another build's cli/main.js, to measure beside this one. */
export const { OTHER_MAIN } = process.env;

export const quantile = (values, share) =>
  values.toSorted((a, b) => a - b)[Math.min(Math.floor(values.length * share), values.length - 1)];
export const median = (values) => quantile(values, 0.5);

/** A process and its children: for dnsguard, the main process and the worker. */
export const processesOf = (pid) => [
  pid,
  ...(readFileSync(`/proc/${pid}/task/${pid}/children`, 'utf8').match(/\d+/g) ?? []),
];

const sum = (values) => values.reduce((total, value) => total + value, 0);

/** The CPU time of all the threads of a process and its children, in microseconds. */
export function cpuTime(pid) {
  const threads = processesOf(pid).flatMap((one) =>
    readdirSync(`/proc/${one}/task`).map((thread) => `/proc/${one}/task/${thread}/schedstat`),
  );
  return sum(threads.map((file) => parseInt(readFileSync(file, 'utf8')) / 1000));
}

const statusOf = (pid, field) =>
  new RegExp(`${field}:\\s*(\\d+)`).exec(readFileSync(`/proc/${pid}/status`, 'utf8'))[1] / 1024;

/** Over a process and its children. They map the same Node binary, which counts once, as it does in a container. */
function mebibytes(pid, field) {
  const [, ...children] = processesOf(pid);
  return statusOf(pid, field) + sum(children.map((one) => statusOf(one, field) - statusOf(one, 'RssFile')));
}

/** The sum of each one's peak, as if they had come at the same time. */
export const peakMebibytes = (pid) => mebibytes(pid, 'VmHWM');
export const residentMebibytes = (pid) => mebibytes(pid, 'VmRSS');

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
