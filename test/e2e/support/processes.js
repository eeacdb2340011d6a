import { spawn } from 'node:child_process';
import { mkdtempSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { basename, join } from 'node:path';
import { toolPath } from '../../../scripts/tools/find.js';
import { GiveUp, waitFor } from './wait.js';

const KEPT_OUTPUT = 8 * 1024 * 1024;

/** Starts a program that dies with this process. `output()` is the tail of its stdout and stderr. */
export function startProcess(command, args, options = {}) {
  const child = spawn(command, args, { ...spawnOptions(options), stdio: ['ignore', 'pipe', 'pipe'] });
  let output = '';
  let running = true;
  const keep = (text) => {
    output += text;
    if (output.length > 2 * KEPT_OUTPUT) output = output.slice(-KEPT_OUTPUT);
  };
  child.stdout.setEncoding('utf8').on('data', keep);
  child.stderr.setEncoding('utf8').on('data', keep);
  child.on('error', (error) => keep(error.message));
  killWhenOrphaned(child);
  const exited = new Promise((resolve) => {
    child.on('close', (code, signal) => {
      running = false;
      resolve({ code, signal });
    });
  });

  return {
    pid: child.pid,
    exited,
    output: () => output,
    signal: (signal) => child.kill(signal),
    stop(signal = 'SIGKILL') {
      child.kill(signal);
      return exited;
    },
    /** As `waitFor`, but fails at once if the program ends, and shows its last output. */
    async waitFor(what, condition, limits) {
      const whileRunning = () => {
        if (!running) throw new GiveUp(`${basename(command)} ended before ${what}`);
        return condition();
      };
      try {
        return await waitFor(what, whileRunning, limits);
      } catch (error) {
        throw new Error(`${error.message}\n${output.slice(-3000)}`, { cause: error });
      }
    },
  };
}

/** Runs a program to its end: `{code, stdout, stderr}`. A non-zero status throws unless `check` is false. */
export async function run(command, args, { input = '', check = true, ...options } = {}) {
  const child = spawn(command, args, spawnOptions(options));
  killWhenOrphaned(child);
  const result = { code: 0, stdout: '', stderr: '' };
  child.stdout.setEncoding('utf8').on('data', (text) => (result.stdout += text));
  child.stderr.setEncoding('utf8').on('data', (text) => (result.stderr += text));
  // A program may end without reading its input; its status tells what happened.
  child.stdin.on('error', () => {}).end(input);
  result.code = await new Promise((resolve, reject) => child.on('error', reject).on('close', resolve));
  if (check && result.code !== 0) {
    throw new Error(`${command} ${args.join(' ')} exited with ${result.code}\n${result.stderr}${result.stdout}`);
  }
  return result;
}

/** A temporary folder that is removed when this process ends. */
export function temporaryFolder() {
  const folder = mkdtempSync(join(tmpdir(), 'dnsguard-'));
  afterThisProcess('sleep 1; rm -rf "$0"', folder);
  return folder;
}

/** Go programs would spend much of the tests' time on garbage. */
const FEWER_COLLECTIONS = { GOGC: '400' };

/** Node would read the machine's authorities at each start, which takes longer than the start itself. */
const NO_OTHER_AUTHORITIES = { NODE_EXTRA_CA_CERTS: undefined };

function spawnOptions({ env, ...options }) {
  return { ...options, env: { ...FEWER_COLLECTIONS, ...process.env, ...NO_OTHER_AUTHORITIES, PATH: toolPath, ...env } };
}

function killWhenOrphaned(child) {
  if (child.pid === undefined) return;
  child.on('exit', afterThisProcess('kill -9 "$0"', String(child.pid)));
}

// Exit handlers don't run after SIGKILL, but a pipe always closes. Returns a function that cancels the script.
function afterThisProcess(script, argument) {
  const watcher = spawn('sh', ['-c', `read -r _ || { ${script}; }`, argument], {
    stdio: ['pipe', 'ignore', 'ignore'],
    detached: true,
  });
  watcher.unref();
  watcher.stdin.on('error', () => {}).unref();
  return () => watcher.stdin.end('\n');
}

export const flags = (values) => Object.entries(values).map(([name, value]) => `--${name}=${value}`);
