import { A, AB, CONTAINER, addX, argo, autoscale, deployment, ignoring, kubectl, patch, row, widget } from './parts.ts';

const RESPECT = 'RespectIgnoreDifferences=true';
const SELECTIVE = 'ApplyOutOfSyncOnly=true';
const IMAGE = '/spec/template/spec/containers/0/image';
const REPLICAS = { jsonPointers: ['/spec/replicas'] };
const [TWO, SLOWER] = [deployment({ replicas: 2 }), deployment({ replicas: 2, minReadySeconds: 3 })];
const setImage = kubectl(undefined, 'set', 'image', 'c=app:9');

export const ARGO_CD_IGNORE = Object.entries({ client: [], server: ['ServerSideApply=true'] }).flatMap(
  ([side, mode]) => {
    const first = (object) => argo(object, ...mode);
    const respecting = (rule, object, covers?: string[]) => ignoring(rule, object, [...mode, RESPECT], covers);
    return [
      row(
        `${side}: an ignored difference is still written`,
        [first(TWO), autoscale, ignoring(REPLICAS, TWO, mode)],
        'update',
        {
          values: { '.spec.replicas': 2 },
          warnings: ['TAKEN_FROM_AUTOSCALER'],
        },
      ),
      row(
        `${side}: a respected pointer sends the live value`,
        [first(TWO), autoscale, respecting(REPLICAS, SLOWER)],
        'update',
        {
          values: { '.spec.replicas': 5, '.spec.minReadySeconds': 3 },
        },
      ),
      row(
        `${side}: a respected pointer sends what the manifest lacks`,
        [first(deployment()), autoscale, respecting(REPLICAS, deployment())],
        // The value goes into the last-applied annotation.
        side === 'client' ? 'update' : 'unchanged',
        {
          values: { '.spec.replicas': 5 },
        },
      ),
      row(
        `${side}: a respected pointer holds back a new field`,
        [first(A), respecting({ jsonPointers: ['/data/b'] }, AB)],
        'unchanged',
        {
          values: { '.data.b': undefined },
        },
      ),
      row(`${side}: a create respects nothing`, [respecting(REPLICAS, TWO)], 'create', {
        values: { '.spec.replicas': 2 },
      }),
      row(
        `${side}: a respected jq path sends the live value`,
        [
          first(TWO),
          setImage,
          respecting(
            { jqPathExpressions: ['.spec.template.spec.containers[] | select(.name == "c") | .image'] },
            SLOWER,
            [IMAGE],
          ),
        ],
        'update',
        {
          values: { [`${CONTAINER}.image`]: 'app:9' },
        },
      ),
      row(
        `${side}: a respected manager keeps only its own values`,
        [first(TWO), setImage, autoscale, respecting({ managedFieldsManagers: ['kubectl-set'] }, TWO, [IMAGE])],
        'update',
        {
          values: { [`${CONTAINER}.image`]: 'app:9', '.spec.replicas': 2 },
          warnings: ['TAKEN_FROM_AUTOSCALER'],
        },
      ),
      row(
        `${side}: a respected pointer in a custom resource`,
        [
          first(widget({ size: 1, colour: 'red' })),
          patch({ spec: { size: 2 } }),
          respecting({ jsonPointers: ['/spec/size'] }, widget({ size: 1, colour: 'blue' })),
        ],
        'update',
        {
          values: { '.spec': { size: 2, colour: 'blue' } },
        },
      ),
      row(
        `${side}: a selective sync skips what is ignored`,
        [first(TWO), autoscale, ignoring(REPLICAS, TWO, [...mode, SELECTIVE])],
        'unchanged',
        {
          values: { '.spec.replicas': 5 },
        },
      ),
      row(
        `${side}: a selective sync writes all of a changed object`,
        [first(TWO), autoscale, ignoring(REPLICAS, SLOWER, [...mode, SELECTIVE])],
        'update',
        {
          values: { '.spec.replicas': 2 },
          warnings: ['TAKEN_FROM_AUTOSCALER'],
        },
      ),
      row(
        `${side}: a selective sync does not replace what is in sync`,
        [first(A), addX, argo(A, ...mode, SELECTIVE, 'Replace=true')],
        'unchanged',
        {
          values: { '.data.x': '9' },
        },
      ),
    ];
  },
);
