import { mkdirSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { run, temporaryFolder } from '../../e2e/support/processes.js';
import { cached, cacheFolder } from './cache.js';
import { installFromConda } from './conda.js';

// buildah insists on netavark, although no network is made.
const BUILDAH = ['buildah=1.43.0', 'netavark'];
// Its defaults are higher than some machines allow.
const LIMITS = ['--ulimit=nofile=4096:4096', '--ulimit=nproc=4096:4096'];

/** buildah with a store of its own in the cache. It pulls nothing, and runs a Dockerfile's steps in a chroot. */
export async function openBuildah() {
  const installed = await cached('buildah', BUILDAH, (folder) => installFromConda(BUILDAH, join(folder, 'env')));
  const work = temporaryFolder();
  const store = ['--root', join(cacheFolder, 'images'), '--runroot', join(work, 'run'), '--storage-driver', 'overlay'];
  const policy = join(work, 'policy.json');
  writeFileSync(policy, JSON.stringify({ default: [{ type: 'insecureAcceptAnything' }] }));
  const env = { CONTAINERS_CONF: join(work, 'containers.conf') };
  writeFileSync(env.CONTAINERS_CONF, `[engine]\nhelper_binaries_dir = ["${join(installed, 'env/lib/podman')}"]\n`);
  // Its mounts end with the mount namespace, however it ends.
  const buildah = (...args) =>
    run('unshare', ['--mount', join(installed, 'env/bin/buildah'), ...store, ...args], { env });
  const npmMounts = await shareNpm(work);

  return {
    /** Gives the image's id. */
    async build(name, context, ...flags) {
      const idFile = join(work, 'id');
      const fixed = ['--layers', '--pull-never', '--isolation=chroot', ...LIMITS, ...npmMounts];
      await buildah(
        'build',
        '--signature-policy',
        policy,
        ...fixed,
        '--tag',
        qualified(name),
        '--iidfile',
        idFile,
        ...flags,
        context,
      );
      return readFileSync(idFile, 'utf8');
    },

    /** Writes an OCI archive without the blobs in `known`, and gives the digests of those that it holds. */
    async save(names, archive, known = []) {
      const layout = temporaryFolder();
      for (const name of names.map(qualified)) {
        await buildah('push', '--signature-policy', policy, name, `oci:${layout}:${name}`);
      }
      const blobs = join(layout, 'blobs/sha256');
      for (const digest of known) rmSync(join(blobs, digest), { force: true });
      await run('tar', ['--create', '--file', archive, '--directory', layout, ...readdirSync(layout)]);
      return readdirSync(blobs);
    },

    /** Removes images without a tag, and the containers of builds that failed. */
    async prune() {
      await buildah('rm', '--all');
      await buildah('rmi', '--prune');
    },
  };
}

const qualified = (name) => `docker.io/library/${name}`;

/** Lets a Dockerfile's `npm ci` use this machine's registry, cache and trusted authorities. */
async function shareNpm(work) {
  const setting = async (name) => (await run('npm', ['config', 'get', name])).stdout.trim();
  const [registry, cache] = await Promise.all([setting('registry'), setting('cache')]);
  const npmrc = join(work, 'npmrc');
  writeFileSync(npmrc, `registry=${registry}\nprefer-offline=true\naudit=false\ncafile=/root/ca.crt\n`);
  mkdirSync(cache, { recursive: true });
  const authorities = '/etc/ssl/certs/ca-certificates.crt';
  const volumes = [`${npmrc}:/root/.npmrc:ro`, `${cache}:/root/.npm`, `${authorities}:/root/ca.crt:ro`];
  return volumes.map((volume) => `--volume=${volume}`);
}
