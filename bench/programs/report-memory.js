// Preloaded into a command, to learn its peak memory in MiB.
process.on('exit', () => console.error(process.resourceUsage().maxRSS / 1024));
