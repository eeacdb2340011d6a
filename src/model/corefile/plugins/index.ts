import type { Plugins, ServeInChain } from '../server.js';
import { acl } from './acl.js';
import { cloudBackend, file, grpc, k8sExternal, whoami, zoneBackend } from './backends.js';
import { cache } from './cache.js';
import { forward } from './forward.js';
import { hosts } from './hosts.js';
import { kubernetes } from './kubernetes.js';
import * as listeners from './listeners.js';
import * as others from './others.js';
import type { Plugin } from './plugin.js';
import { rewrite } from './rewrite.js';
import { template } from './template.js';

/** The plugins whose arguments are read. Those of the other stock plugins are taken to be right. */
export const PLUGINS: ReadonlyMap<string, Plugin<Plugins & { serve?: ServeInChain }>> = new Map(
  Object.entries({
    ...listeners,
    ...others,
    acl,
    auto: zoneBackend,
    azure: cloudBackend(1),
    cache,
    clouddns: cloudBackend(0),
    etcd: zoneBackend,
    file,
    forward,
    grpc,
    hosts,
    k8s_external: k8sExternal,
    kubernetes,
    rewrite,
    route53: cloudBackend(0),
    secondary: zoneBackend,
    template,
    whoami,
  }),
);
