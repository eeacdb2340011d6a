// The chart with its default values, for those who don't use Helm.
import { execFileSync } from 'node:child_process';
import { projectRoot, toolPath } from '../tools/find.js';

export const tools = ['helm'];

const NAMESPACE = 'dnsguard-system';
const HEADER = '# Written by `make generate` from manifests/chart. Do not edit.\n';

export default function generate() {
  const rendered = execFileSync('helm', ['template', 'dnsguard', 'manifests/chart', '--namespace', NAMESPACE], {
    cwd: projectRoot,
    env: { ...process.env, PATH: toolPath },
    encoding: 'utf8',
  });
  const namespace = `apiVersion: v1
kind: Namespace
metadata:
  name: ${NAMESPACE}
  labels:
    pod-security.kubernetes.io/enforce: restricted
`;
  // Helm's releases differ in the blank lines that they leave.
  const objects = rendered.replace(/^(# Source: .*| *)\n/gm, '');
  return {
    'manifests/install.yaml': HEADER + namespace + objects,
    'manifests/kustomization.yaml': `${HEADER}apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
  - install.yaml
`,
  };
}
