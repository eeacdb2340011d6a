// The program that `dnsguard serve` starts as its worker.
import { runWorker } from '../server/worker/run.js';

runWorker();
