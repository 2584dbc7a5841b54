// source-controller packages a chart in Git again only when its version changes.
import type { Notice } from '../../model/errors/errors.ts';
import { identityOf } from '../../model/object/identity.ts';
import { type JsonMap, at, equal, listAt, mapAt, stringAt } from '../../model/object/value.ts';
import type { App } from '../repository/app.ts';
import { readMap, versionIn } from '../repository/tools/chart.ts';
import { type Tree, fileAt, fromRoot, isWithin, lastPart, parentOf } from '../repository/tree.ts';
import type { Pair } from './pairs.ts';
import type { Revisions } from './revisions.ts';

/** A warning if the change edits the chart of a HelmRelease, and Flux will not notice. */
export async function chartVersionWarnings(
  { before, after, files }: Pair,
  { base, head }: Revisions,
): Promise<Notice[]> {
  if (after?.kind !== 'HelmRelease' || before?.status !== 'rendered' || after.status !== 'rendered') return [];
  const spec = chartSpecOf(after);
  const isPackaged = !spec['chart'] || stringAt(spec, 'sourceRef', 'kind') === 'HelmRepository';
  if (isPackaged || spec['reconcileStrategy'] === 'Revision' || !equal(spec, chartSpecOf(before))) return [];
  const file = fromRoot(`${stringAt(spec, 'chart')}/Chart.yaml`);
  const charts = [...after.inputs.keys()].filter((path) => lastPart(path) === 'Chart.yaml').map(parentOf);
  const valuesFiles = listAt(spec, 'valuesFiles').map((path) => fromRoot(stringAt(path)));
  const isEdited = files.some((path) => valuesFiles.includes(path) || charts.some((chart) => isWithin(path, chart)));
  if (!isEdited || !after.inputs.has(file)) return [];
  const versionAt = async ({ root }: Tree): Promise<string> => versionIn(await readMap(fileAt(root, file)));
  const version = await versionAt(head);
  if (version !== (await versionAt(base))) return [];
  const message = `Flux will not deploy the edits to the chart, since its version is still ${version}; raise it in ${file}, or set reconcileStrategy: Revision`;
  return [{ code: 'CHART_VERSION_UNCHANGED', message }];
}

function chartSpecOf({ definition, parent }: App): JsonMap {
  const ref = at(definition?.object, 'spec', 'chartRef');
  if (!ref) return mapAt(definition?.object, 'spec', 'chart', 'spec');
  const isNamed = (object: JsonMap): boolean =>
    object['kind'] === 'HelmChart' && object['kind'] === at(ref, 'kind') && identityOf(object).name === at(ref, 'name');
  return mapAt(parent?.manifests.find(({ object }) => isNamed(object))?.object, 'spec');
}
