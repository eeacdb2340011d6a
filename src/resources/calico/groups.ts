/** What users write. Most clusters serve it through Calico's own API server, and some not at all. */
export const CALICO_API = { group: 'projectcalico.org', versions: ['v3'] } as const;

/** Where Calico's API server and calicoctl store the same objects. */
export const CALICO_STORAGE = { group: 'crd.projectcalico.org', versions: ['v1'] } as const;

export type CalicoGroup = typeof CALICO_API | typeof CALICO_STORAGE;
