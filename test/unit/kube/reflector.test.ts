import { describe, expect, it, onTestFinished } from 'vitest';
import { Reflector } from '../../../src/kube/reflector.js';
import { watchOnce } from '../../../src/kube/watch.js';
import { stubApi } from '../../support/stub-api.js';

const object = (name, resourceVersion = '1') => ({ metadata: { name, resourceVersion } });
const line = (type, value) => `${JSON.stringify({ type, object: value })}\n`;
const list = (resourceVersion, names, more) => ({
  metadata: { resourceVersion, continue: more },
  items: names.map((name) => object(name)),
});

describe('one watch', () => {
  async function watch(handle, seconds, graceMs = 30_000) {
    const { client } = await stubApi(({ response }) => handle(response));
    const events = [];
    const { signal } = new AbortController();
    const options = { resourceVersion: '1', seconds, graceMs, signal, onEvent: (event) => events.push(event) };
    return { provenUntil: await watchOnce(client, '/x', options), events };
  }

  it('reads events however the bytes are split', async () => {
    const bytes = Buffer.from(line('ADDED', object('é')) + line('DELETED', object('b')));
    const { events } = await watch((response) => {
      for (const byte of bytes) response.write(Buffer.of(byte));
      response.end();
    }, 0);
    expect(events.map((event) => `${event.type} ${event.object.metadata.name}`)).toEqual(['ADDED é', 'DELETED b']);
  });

  it('proves the copy current up to its scheduled end, and no later, though it was held up', async () => {
    let askedAt;
    const { provenUntil } = await watch((response) => {
      askedAt = performance.now();
      setTimeout(() => response.end(line('BOOKMARK', object(''))), 400);
    }, 0.1);
    expect(provenUntil).toBeLessThanOrEqual(askedAt + 100);
  });

  it('proves nothing if the server never ran out of events', async () => {
    expect((await watch((response) => response.end(line('ADDED', object('a'))), 0)).provenUntil).toBeUndefined();
  });

  it('fails if it ends early, or not at all', async () => {
    await expect(watch((response) => response.end(), 60)).rejects.toThrow('ended it early');
    await expect(watch((response) => response.flushHeaders(), 0.1, 100)).rejects.toThrow();
  });
});

describe('a reflector', () => {
  async function reflect(handle, moreTiming = {}) {
    const { client, calls } = await stubApi(handle);
    const state = { names: new Set(), errors: [], calls };
    const mirror = {
      put: ({ metadata }) => state.names.add(metadata.name),
      remove: ({ metadata }) => state.names.delete(metadata.name),
      async replace(pages) {
        const names = new Set();
        for await (const page of pages) for (const { metadata } of page) names.add(metadata.name);
        state.names = names;
      },
    };
    const timing = { minBackoffMs: 1, ...moreTiming };
    const onError = (error) => state.errors.push(error);
    const reflector = new Reflector(client, { path: '/x', mirror, timing, onError });
    const stopping = new AbortController();
    const running = reflector.run(stopping.signal);
    onTestFinished(() => (stopping.abort(), running));
    await expect.poll(() => reflector.currentAsOf).toBeGreaterThan(-Infinity);
    return Object.assign(state, { reflector });
  }
  const watches = (calls) => calls.filter((call) => call.query.watch);

  it('resumes from the last bookmark after a reset, without listing again', async () => {
    const state = await reflect(({ query, reply, response }) => {
      if (!query.watch) return reply(200, query.limit === '1' ? list('9', []) : list('5', ['a']));
      if (query.resourceVersion === '5') response.write(line('BOOKMARK', object('', '8')), () => response.destroy());
    });
    await expect.poll(() => watches(state.calls).at(-1)?.query.resourceVersion).toBe('8');
    expect(state.calls.filter((call) => call.query.limit === '500')).toHaveLength(1);
    expect([...state.names]).toEqual(['a']);
  });

  it("lists again when the server's version has gone backwards, as after a restore", async () => {
    let restored = false;
    const state = await reflect(({ query, reply }) => {
      if (!query.watch) return reply(200, restored ? list('3', ['old']) : list('50', ['new']));
      if (!restored) reply(500, {});
      restored = true;
    });
    await expect.poll(() => [...state.names]).toEqual(['old']);
  });

  it('starts a list again when its continue token has expired', async () => {
    let attempts = 0;
    const state = await reflect(({ query, reply }) => {
      if (query.watch) return;
      if (!query.continue) return reply(200, list('5', [`first-${++attempts}`], 'more'));
      return attempts === 1 ? reply(410, {}) : reply(200, list('5', ['second']));
    });
    expect([...state.names]).toEqual(['first-2', 'second']);
  });

  it('grows no younger while its watches fail', async () => {
    const state = await reflect(({ query, reply }) => (query.watch ? reply(429, {}) : reply(200, list('5', []))));
    const listedAt = state.reflector.currentAsOf;
    await expect.poll(() => state.errors.length).toBeGreaterThan(3);
    expect(state.reflector.currentAsOf).toBe(listedAt);
  });

  describe('whose watches end on schedule', () => {
    const instant = { watchSeconds: 0, firstWatchSeconds: 0 };
    const lists = (calls) => calls.filter((call) => call.query.limit === '500');

    /** A server whose etcd holds `etcd`, and whose watches send `events(etcd)`. */
    async function watching(events, timing) {
      const etcd = { version: '5', names: ['a'] };
      const state = await reflect(
        ({ query, reply, response }) => {
          if (query.watch) return response.end(events(etcd));
          if (query.limit !== '1') return reply(200, list(etcd.version, etcd.names));
          const remainingItemCount = etcd.names.length - 1;
          const metadata = {
            resourceVersion: etcd.version,
            continue: remainingItemCount ? 'more' : '',
            remainingItemCount,
          };
          return reply(200, { metadata, items: [object('a')] });
        },
        { ...instant, ...timing },
      );
      const moreWatches = async () => {
        const before = watches(state.calls).length;
        await expect.poll(() => watches(state.calls).length).toBeGreaterThan(before + 3);
      };
      return Object.assign(state, { etcd, moreWatches });
    }
    const bookmark = (version) => line('BOOKMARK', object('', version));

    it('lists no more while bookmarks keep up with etcd', async () => {
      const state = await watching((etcd) => bookmark(etcd.version), { maxQuietMs: 0 });
      state.etcd.version = '9';
      const before = performance.now();
      await state.moreWatches();
      expect(lists(state.calls)).toHaveLength(1);
      expect(state.reflector.currentAsOf).toBeGreaterThan(before);
    });

    it('says that the cache has stalled, and lists, when an object came and none was delivered', async () => {
      const state = await watching(() => bookmark('5'));
      Object.assign(state.etcd, { version: '9', names: ['a', 'b'] });
      await expect.poll(() => [...state.names]).toEqual(['a', 'b']);
      expect(state.errors[0].message).toContain('cache has stalled');
    });

    it('believes quiet watches for a while, and then lists', async () => {
      const patient = await watching(() => bookmark('5'), { minQuietMs: 1e6, maxQuietMs: 1e6 });
      Object.assign(patient.etcd, { version: '9' });
      await patient.moreWatches();
      expect(lists(patient.calls)).toHaveLength(1);

      const state = await watching(() => bookmark('5'), { maxQuietMs: 20 });
      Object.assign(state.etcd, { version: '9', names: ['b'] });
      await expect.poll(() => [...state.names]).toEqual(['b']);
      expect(state.errors).toEqual([]);
    });

    it('grows no younger while the changes that it gets lag behind etcd', async () => {
      const state = await watching(() => line('MODIFIED', object('a', '5')) + bookmark('5'));
      state.etcd.version = '9';
      await state.moreWatches();
      const { currentAsOf } = state.reflector;
      await state.moreWatches();
      expect(state.reflector.currentAsOf).toBe(currentAsOf);
    });
  });

  it('is relisting from a 410 until a watch has ended on schedule', async () => {
    let held;
    let lists = 0;
    const state = await reflect(
      (call) => {
        if (call.query.watch) return held ? call.response.end(line('BOOKMARK', object('', '5'))) : call.reply(410, {});
        if (call.query.limit === '500' && ++lists === 2) return (held = call);
        return call.reply(200, list('5', []));
      },
      { watchSeconds: 0, firstWatchSeconds: 0 },
    );
    await expect.poll(() => held).toBeDefined();
    expect(state.reflector.isRelisting).toBe(true);
    held.reply(200, list('5', []));
    await expect.poll(() => state.reflector.isRelisting).toBe(false);
  });
});
