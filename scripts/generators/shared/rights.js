/** What it takes to read a resource with `verbs`, as `{resource, verbs}` in the resource's own API group. */
export function rightsToRead({ group, plural }, verbs) {
  const own = { resource: plural, verbs };
  // Calico's API server shows a policy only to those who may also read its tier, and that tier's policies.
  const isTiered = group === 'projectcalico.org' && plural.endsWith('networkpolicies');
  return isTiered ? [own, { resource: `tier.${plural}`, verbs }, { resource: 'tiers', verbs: ['get'] }] : [own];
}
