import { type ChildProcess, fork } from 'node:child_process';
import { getPriority, setPriority } from 'node:os';
import { getHeapStatistics } from 'node:v8';

const NICENESS = 3;
const HEAP_FLAG = /--max[-_]old[-_]space[-_]size\S*/g;

/**
 * Starts the worker, with half the heap that this process may have: a full one must still fit the container's limit.
 * It is a process, because a thread that reaches its heap limit can end the whole program.
 */
export function spawnWorker(): ChildProcess {
  const mebibytes = Math.floor(getHeapStatistics().heap_size_limit / 2 ** 21);
  const inherited = process.execArgv.filter((flag) => !flag.match(HEAP_FLAG) && !flag.startsWith('--inspect'));
  const child = fork(new URL('../../cli/worker.js', import.meta.url), {
    execArgv: [...inherited, `--max-old-space-size=${mebibytes}`],
    env: { ...process.env, NODE_OPTIONS: process.env.NODE_OPTIONS?.replace(HEAP_FLAG, '') },
    stdio: ['ignore', 'ignore', 'inherit', 'ipc'],
    serialization: 'advanced',
  });
  try {
    // Where the two compete for a core, what fails closed comes first.
    if (child.pid !== undefined) setPriority(child.pid, getPriority() + NICENESS);
  } catch {
    // It works at the same priority too.
  }
  return child;
}
