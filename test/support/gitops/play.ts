// Plays many objects' histories side by side, so that each step of all of them takes only a few processes.
import type { Cluster } from '../control-plane.ts';
import { replayArgoCd } from './argocd-replay.ts';
import { replayFlux } from './flux-replay.ts';
import { type Observed, type Step, settled } from './plan.ts';
import { get, inGroups, inTurn, pathOf, stream } from './requests.ts';

/** For each history, what each of its steps found and left. Every step has its object, named and in `namespace`. */
export async function play(
  cluster: Cluster,
  histories: readonly (readonly Step[])[],
  namespace: string,
): Promise<Observed[][]> {
  const observed: Observed[][] = histories.map(() => []);
  const stored = new Map<number, any>();
  for (let round = 0; histories.some((steps) => steps[round]); round++) {
    const steps = histories.flatMap((all, index) => (all[round] ? { ...all[round], index } : []));
    const failed = new Set([
      ...(await replayArgoCd(
        cluster,
        steps.flatMap(({ object, argocd, ignore, migrateFrom }) =>
          argocd ? { object, options: argocd, ignored: ignore?.covers, migrateFrom } : [],
        ),
        namespace,
      )),
      ...(await replayFlux(
        cluster,
        steps.flatMap(({ object, flux, overrideManager }) => (flux ? { object, spec: flux, overrideManager } : [])),
      )),
    ]);
    await inGroups(
      steps.filter((step) => step.kubectl),
      (step) => step.kubectl,
      (group) => cluster.kubectl([...(group[0].kubectl ?? []), '-f', '-'], stream(group.map(({ object }) => object))),
    );
    await inTurn(steps, async ({ object, request, index }) => {
      if (request) await cluster.request('PATCH', pathOf(object) + request.query, request.body ?? object, request.type);
      const [live, now] = [stored.get(index), await get(cluster, object)];
      stored.set(index, now);
      const recreated = !!live && !!now && live.metadata.uid !== now.metadata.uid;
      observed[index].push({ live, stored: settled(now), refused: failed.has(object.metadata.name), recreated });
    });
  }
  return observed;
}
