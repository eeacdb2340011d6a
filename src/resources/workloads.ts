import { daemonSets, deployments } from './apps/deployment.js';
import { statefulSets } from './apps/stateful-set.js';
import { cronJobs } from './batch/cron-job.js';
import { jobs } from './batch/job.js';
import { pods } from './core/pod.js';

/** The resources that hold a pod template. */
export const workloads = [deployments, statefulSets, daemonSets, jobs, cronJobs] as const;

/** Those, and Pods. `asWorkload` says which of their objects a rule on templates should judge. */
export const podSources = [...workloads, pods] as const;
