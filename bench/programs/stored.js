// The stand-in's answers for a cluster that is given as a list of objects: discovery, and lists of any scope.
import { groupBy } from '../../dist/collections/group-by.js';
import { resources, resourcesOfKind } from '../../dist/engine/catalog.js';
import { apiVersionOf } from '../../dist/resources/resource.js';

const COLLECTION = /^\/apis?\/(.*?v\d\w*)(?:\/namespaces\/([^/]+))?\/([^/]+)$/;

export function servedFrom(objects) {
  const versions = groupBy(resources, (resource) => apiVersionOf(resource));
  const collections = groupBy(objects, (object) => {
    const [resource] = resourcesOfKind(object);
    return resource && `${apiVersionOf(resource)}/${resource.plural}`;
  });
  const stamped = (object) => ({
    ...object,
    metadata: { uid: object.metadata.name, ...object.metadata, resourceVersion: '1' },
  });

  function answer(path, query) {
    if (path === '/apis')
      return { groups: [...versions.keys()].map((groupVersion) => ({ versions: [{ groupVersion }] })) };
    const served = versions.get(path.replace('/apis/', ''));
    if (served) return { resources: served.map(({ plural }) => ({ name: plural })) };
    const [, apiVersion, namespace] = COLLECTION.exec(path) ?? [];
    const name = query.get('fieldSelector')?.replace('metadata.name=', '');
    const items = (collections.get(`${apiVersion}/${path.split('/').at(-1)}`) ?? []).filter(
      ({ metadata }) => (!namespace || metadata.namespace === namespace) && (!name || metadata.name === name),
    );
    return { metadata: { resourceVersion: '1' }, items: items.map(stamped) };
  }

  const answers = new Map();
  return (path, query) => {
    const key = `${path}?${query}`;
    if (!answers.has(key)) answers.set(key, Buffer.from(JSON.stringify(answer(path, query))));
    return answers.get(key);
  };
}
