import { Command } from 'commander';
import { vi } from 'vitest';
import { addCheckCommand } from '../../src/cli/check.js';

/** Runs `dnsguard check ARGS -o json` in this process, where starting one would take most of the time. */
export async function checkInProcess(args) {
  const program = new Command().exitOverride();
  addCheckCommand(program);
  let stdout = '';
  const write = vi.spyOn(process.stdout, 'write').mockImplementation((text) => Boolean((stdout += text)));
  const warn = vi.spyOn(console, 'error').mockReturnValue(undefined);
  try {
    await program.parseAsync(['check', ...args, '-o', 'json'], { from: 'user' });
    return { code: process.exitCode, json: JSON.parse(stdout) };
  } finally {
    write.mockRestore();
    warn.mockRestore();
    process.exitCode = undefined;
  }
}
