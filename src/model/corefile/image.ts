import { parseVersion, type Version } from './version.js';

/** What an image's name tells of the program in it. */
export interface Build {
  /** It has CoreDNS's own plugins and no others, and nothing else in its file system. */
  readonly isStock: boolean;
  /** The release that it is known to be. */
  readonly version: Version | undefined;
  /** What its tag suggests, which for a custom image proves nothing. */
  readonly tag: Version | undefined;
  /** It is named and tagged as a release is, in whatever repository. It may still have more plugins. */
  readonly isRelease: boolean;
}

// A mirror keeps the path and changes the registry. A bare `coredns` counts only on Kubernetes' own registries.
const STOCK_REPOSITORY = new RegExp(
  [
    '(^|/)coredns/coredns$',
    '(^|/)(registry\\.k8s\\.io|k8s\\.gcr\\.io|google[_-]containers)/coredns$',
    '(^|/)rancher/(mirrored-coredns-coredns|coredns-coredns|hardened-coredns)$',
    '/eks/coredns$',
    '/oss/(v2/)?kubernetes/coredns$',
  ].join('|'),
);

// What EKS, AKS and RKE2 add to a tag.
const STOCK_SUFFIX = /^(-(minimal-)?eksbuild\.\d+|-eks-[\d-]+|-hotfix\.\d+|-build\d+|-\d+)?$/;

export function buildOf(image: string): Build {
  const [name = ''] = image.split('@');
  const colon = name.indexOf(':', name.lastIndexOf('/') + 1);
  const repository = colon < 0 ? name : name.slice(0, colon);
  const [, numbers = '', suffix = ''] = /^(v?1\.\d+\.\d+)(.*)$/.exec(name.slice(repository.length + 1)) ?? [];
  // The node-local cache has release numbers of its own.
  const tag = isNodeCacheImage(image) ? undefined : parseVersion(numbers);
  const isStock = STOCK_REPOSITORY.test(repository) && STOCK_SUFFIX.test(suffix);
  const isRelease = tag !== undefined && repository.endsWith('coredns') && STOCK_SUFFIX.test(suffix);
  return { isStock, version: isStock ? tag : undefined, tag, isRelease };
}

export function isNodeCacheImage(image: string): boolean {
  return image.includes('node-cache');
}
