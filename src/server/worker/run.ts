// The worker's own side: it runs the rules that fail open, for the main process that started it.
import { partOfCatalog } from '../../engine/catalog.js';
import { FREE_MS } from '../../fairness/debts.js';
import { FairQueue } from '../../fairness/fair-queue.js';
import { clientFor } from '../../kube/index.js';
import { holdsClusterDns } from '../../model/setup/dns-service.js';
import { indexPolicy } from '../../policy/policy.js';
import { createLogger } from '../../telemetry/logger.js';
import { messageOf } from '../../text/error.js';
import { leftOut } from '../../webhook/evaluation-errors.js';
import { CLEAN } from '../../webhook/outcome.js';
import { type Job, LocalPart } from '../../webhook/part.js';
import { BadRequest } from '../../webhook/review.js';
import { keepHeapSmall } from '../heap.js';
import { LiveCluster, type PartSetup } from '../live-cluster.js';
import { LivePart } from '../live-part.js';
import { Inbox } from './inbox.js';
import { isIncomplete, isLeftOut, isSameTask, type Task } from './left-out.js';
import { type FromWorker, HEARTBEAT_MS, type Start, type ToWorker } from './messages.js';

const unsent: FromWorker[] = [];

/** A turn's verdicts go together. Anything else goes at once, since the next job may be the worker's last. */
function send(message: FromWorker): void {
  unsent.push(message);
  if (message.type !== 'verdict') flush();
  else if (unsent.length === 1) process.nextTick(flush);
}

function flush(): void {
  // The callback takes the error of a channel that has just closed.
  if (unsent.length > 0) process.send?.(unsent.splice(0), () => undefined);
}

export function runWorker(): void {
  // A signal to the whole group must leave it answering while the main process drains.
  for (const signal of ['SIGINT', 'SIGTERM']) process.on(signal, () => undefined);
  process.on('disconnect', () => process.exit(0));
  let started: Promise<(message: ToWorker) => void> | undefined;
  process.on('message', (messages: ToWorker[]) => {
    const [first] = messages;
    if (first?.type === 'start') started = start(first);
    else void started?.then((receive) => messages.forEach(receive));
  });
}

async function start(setup: Start): Promise<(message: ToWorker) => void> {
  const makeRoom = keepHeapSmall();
  let policy = indexPolicy(setup.settings);
  let announced: Task | undefined;
  function begin(task: Task): boolean {
    if (!setup.announces) return true;
    if (isLeftOut(setup.leftOut, task, holdsClusterDns(task.namespace, policy))) return false;
    // A worker that is killed while it does nothing has nobody to blame.
    if (!announced) setImmediate(() => send({ type: 'task', task: (announced = undefined) }));
    if (!isSameTask(task, announced)) send({ type: 'task', task: (announced = task) });
    return true;
  }

  const queue = new FairQueue();
  const api = await clientFor(setup.target);
  // Both processes watch some kinds, and an audit log should tell them apart.
  api.userAgent += '/worker';
  const partSetup: PartSetup = {
    catalog: partOfCatalog(false),
    api,
    ownNamespace: setup.ownNamespace,
    policy: () => policy,
    metrics: { countError: (source) => send({ type: 'error', source }) },
    log: createLogger(setup.logLevel, { write: (line) => send({ type: 'log', line }) }).child({ process: 'worker' }),
    isIncomplete: ({ kind }) => isIncomplete(setup.leftOut, kind, (namespace) => holdsClusterDns(namespace, policy)),
    mayRead: ({ kind }, namespace) => begin({ verb: 'read', kind, namespace }),
  };
  const cluster = new LiveCluster(partSetup);
  const live = new LivePart(cluster, {
    ...partSetup,
    queue,
    mayJudge: ({ kind }, namespace) => begin({ verb: 'judge', kind, namespace }),
  });
  const taskOf = ({ kind, namespace }: Job): Task => ({ verb: 'judge', kind, namespace });
  const part = new LocalPart(live.admission, queue, {
    onStart: (job) => begin(taskOf(job)),
    onCost({ flow }, cpuMs) {
      if (cpuMs > FREE_MS) send({ type: 'cost', flow: flow.name, cpuMs });
      if (queue.debts.isInDebt(flow.name)) makeRoom();
    },
  });

  let hasLoaded = false;
  const beat = (): void => send({ type: 'heartbeat', status: live.status(), hasLoaded });
  setInterval(beat, HEARTBEAT_MS);
  // The replica's readiness waits for this.
  const loading = setInterval(() => {
    hasLoaded = cluster.hasLoaded();
    if (!hasLoaded) return;
    clearInterval(loading);
    beat();
  }, 50);

  const underWay = new Map<number, AbortController>();
  async function review(id: number, job: Job): Promise<void> {
    if (!begin(taskOf(job))) {
      send({ type: 'verdict', id, outcome: { ...CLEAN, errors: [leftOut(job.kind)] } });
      return;
    }
    const ending = new AbortController();
    underWay.set(id, ending);
    try {
      const { outcome, dryRun } = await part.judge(job, ending.signal);
      send({ type: 'verdict', id, outcome: outcome === CLEAN ? undefined : outcome, dryRun });
    } catch (error) {
      const status = error instanceof BadRequest ? error.status : undefined;
      send({ type: 'failure', id, status, message: messageOf(error) });
    } finally {
      underWay.delete(id);
    }
  }

  const inbox = new Inbox();
  return (message) => {
    if (message.type === 'policy') policy = indexPolicy(message.settings);
    else if (message.type === 'review') void review(message.id, inbox.complete(message));
    else if (message.type === 'piece') inbox.add(message);
    else if (message.type === 'cancel') {
      inbox.drop(message.id);
      underWay.get(message.id)?.abort();
    }
  };
}
