import type { Move } from './session.ts';

/** A worked example: moves to make in turn, each with what to notice before making it. */
export interface Lesson {
  readonly title: string;
  readonly steps: readonly (Move & { readonly text: string })[];
  readonly moral: string;
}

/** Where a move leads in a lesson. Undefined when it is sent in place of the lesson's own. */
export function stepAfter({ steps }: Lesson, step: number, move: Move): number | undefined {
  const due = steps[step];
  if (!due) return step;
  const same = due.manifest === move.manifest && due.manager === move.manager && due.method === move.method;
  return same ? step + 1 : undefined;
}

const WEB = 'apiVersion: apps/v1\nkind: Deployment\nmetadata:\n  name: web\n';

function web({ replicas = '', image = 'shop/web:1.4', env = '' }): string {
  return `${WEB}spec:${replicas && `\n  replicas: ${replicas}`}
  selector:
    matchLabels: {app: web}
  template:
    metadata:
      labels: {app: web}
    spec:
      containers:
      - name: web
        image: ${image}${env && `\n        env:\n        - {name: LOG_LEVEL, value: ${env}}`}
`;
}

const HAND_EDIT = `${WEB}spec:
  template:
    spec:
      containers:
      - name: web
        env:
        - {name: LOG_LEVEL, value: debug}
        - {name: TRACE, value: "on"}
`;

const settings = (data: string): string =>
  `apiVersion: v1\nkind: ConfigMap\nmetadata:\n  name: settings\ndata:\n${data}`;
const ci = { manager: 'ci', method: 'server-side' } as const;
const clientSide = { manager: 'kubectl-client-side-apply', method: 'client-side' } as const;

export const LESSONS: readonly Lesson[] = [
  {
    title: "The autoscaler's replicas",
    steps: [
      {
        ...ci,
        manifest: web({ replicas: '2' }),
        text: 'CI creates a Deployment with two replicas. It will own just the fields that it sends.',
      },
      {
        manager: 'kube-controller-manager',
        method: 'scale',
        manifest: `${WEB}spec:\n  replicas: 5\n`,
        text: 'An autoscaler raises the count to five. An update never conflicts: it simply takes the field.',
      },
      {
        ...ci,
        manifest: web({ replicas: '2', image: 'shop/web:1.5' }),
        text: 'CI ships a new image, and its manifest still says two replicas.',
      },
    ],
    moral:
      'Forcing scales the Deployment down, and sharing lasts until the next scaling. For an autoscaler, cede the field.',
  },
  {
    title: 'A hand edit',
    steps: [
      { ...ci, manifest: web({ env: 'info' }), text: 'CI creates a Deployment with one variable.' },
      {
        manager: 'kubectl-edit',
        method: 'patch',
        manifest: HAND_EDIT,
        text: 'During an incident, somebody changes that variable and adds another.',
      },
      { ...ci, manifest: web({ env: 'info' }), text: 'The next day, CI applies its unchanged manifest.' },
    ],
    moral: 'Only the changed variable conflicts. The added one stays even under force, since CI never owned it.',
  },
  {
    title: 'The move from client-side apply',
    steps: [
      {
        ...clientSide,
        manifest: settings('  colour: green\n  size: large\n'),
        text: 'Plain kubectl apply creates a ConfigMap, and keeps a copy of the manifest in an annotation.',
      },
      {
        manager: 'kubectl',
        method: 'server-side',
        manifest: settings('  colour: blue\n'),
        text: 'The first server-side apply changes one key and drops the other.',
      },
    ],
    moral:
      'kubectl takes over the old entry and deletes the dropped key. Undo, and try the manager "ci": the changed key then conflicts.',
  },
];
