// The worked examples.
import type { Request } from './request.ts';

export interface Example {
  readonly title: string;
  /** The requests to send in turn, each with what to know before sending it. Only the last may be refused. */
  readonly steps: readonly { readonly request: Request; readonly text: string }[];
  /** What to notice, or to try, after the last step. */
  readonly ending: string;
}

const WEB = 'apiVersion: apps/v1\nkind: Deployment\nmetadata:\n  name: web\n';

function web({ replicas = '', image = 'shop/web:1.4', more = '' }): string {
  return `${WEB}spec:${replicas && `\n  replicas: ${replicas}`}
  selector:
    matchLabels: {app: web}
  template:
    metadata:
      labels: {app: web}
    spec:
      containers:
      - name: web
        image: ${image}${more}
`;
}

const LOG_LEVEL = '\n        env:\n        - {name: LOG_LEVEL, value: info}';
const HALF_A_CPU = '\n        resources:\n          requests:\n            cpu: 0.5';
const PRIVILEGED = '\n        securityContext:\n          privileged: true';

const HAND_EDIT = `${WEB}spec:
  template:
    spec:
      containers:
      - name: web
        env:
        - {name: LOG_LEVEL, value: debug}
        - {name: TRACE, value: "on"}
`;

const POLICY = `apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: replica-limit
spec:
  matchConstraints:
    resourceRules:
    - apiGroups: [apps]
      apiVersions: [v1]
      resources: [deployments]
      operations: [CREATE, UPDATE]
  validations:
  - expression: object.spec.replicas <= 5
    message: at most 5 replicas are allowed
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: replica-limit
spec:
  policyName: replica-limit
  validationActions: [Deny]
`;

const BASELINE = `apiVersion: v1
kind: Namespace
metadata:
  name: default
  labels:
    pod-security.kubernetes.io/enforce: baseline
`;

const settings = (data: string): string =>
  `apiVersion: v1\nkind: ConfigMap\nmetadata:\n  name: settings\ndata:\n${data}`;
const apply = (manager: string, manifest: string): Request => ({ manager, method: 'server-side', manifest });

/** The form of an example without steps. */
export const BLANK: Request = apply('me', '');

export const EXAMPLES: readonly Example[] = [
  {
    title: "The autoscaler's replicas",
    steps: [
      {
        request: apply('ci', web({ replicas: '2' })),
        text: 'CI creates a Deployment with two replicas. It will own just the fields that it sends.',
      },
      {
        request: { manager: 'kube-controller-manager', method: 'scale', manifest: `${WEB}spec:\n  replicas: 5\n` },
        text: 'An autoscaler raises the count to five. An update never conflicts: it simply takes the field.',
      },
      {
        request: apply('ci', web({ replicas: '2', image: 'shop/web:1.5' })),
        text: 'CI ships a new image, and its manifest still says two replicas.',
      },
    ],
    ending:
      'Forcing scales the Deployment down, and sharing lasts until the next scaling. For an autoscaler, cede the field.',
  },
  {
    title: 'A hand edit',
    steps: [
      { request: apply('ci', web({ more: LOG_LEVEL })), text: 'CI creates a Deployment with one variable.' },
      {
        request: { manager: 'kubectl-edit', method: 'patch', manifest: HAND_EDIT },
        text: 'During an incident, somebody changes that variable and adds another.',
      },
      { request: apply('ci', web({ more: LOG_LEVEL })), text: 'The next day, CI applies its unchanged manifest.' },
    ],
    ending: 'Only the changed variable conflicts. The added one stays even under force, since CI never owned it.',
  },
  {
    title: 'The move from client-side apply',
    steps: [
      {
        request: {
          manager: 'kubectl-client-side-apply',
          method: 'client-side',
          manifest: settings('  colour: green\n  size: large\n'),
        },
        text: 'Plain kubectl apply creates a ConfigMap, and keeps a copy of the manifest in an annotation.',
      },
      {
        request: apply('kubectl', settings('  colour: blue\n')),
        text: 'The first server-side apply changes one key and drops the other.',
      },
    ],
    ending:
      'kubectl takes over the old entry and deletes the dropped key. Press Undo, and send it with the manager "ci": the changed key then conflicts.',
  },
  {
    title: 'Equal amounts that conflict',
    steps: [
      {
        request: apply('ci', web({ more: HALF_A_CPU })),
        text: 'CI asks for 0.5 of a CPU. The server will store that as 500m.',
      },
      { request: apply('ops', web({ more: HALF_A_CPU })), text: 'A second manager applies the very same manifest.' },
    ],
    ending: 'Managers who send the same value share the field, but an amount must be written as the server stores it.',
  },
  {
    title: 'A policy that denies',
    steps: [
      {
        request: apply('platform', POLICY),
        text: 'The platform team limits Deployments to five replicas, with a policy and its binding.',
      },
      { request: apply('ci', web({ replicas: '8' })), text: 'CI asks for eight replicas.' },
    ],
    ending:
      'Admission denies eight replicas, and stores nothing. Five or fewer pass: change the number, and press Send.',
  },
  {
    title: 'Pods that are refused',
    steps: [
      {
        request: apply('platform', BASELINE),
        text: 'The platform team enforces the baseline Pod Security Standard in the namespace.',
      },
      {
        request: apply('ci', web({ replicas: '2', more: PRIVILEGED })),
        text: 'CI applies a Deployment whose container is privileged.',
      },
    ],
    ending:
      'Pod Security is enforced on pods, so the apply succeeds and no pod is created. Set privileged to false, and press Send.',
  },
  {
    title: 'Your own manifests',
    steps: [],
    ending: 'Paste a manifest and press Send. Then change it, and send it as another manager.',
  },
];
