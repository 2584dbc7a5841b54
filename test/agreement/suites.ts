// The ways to deploy. Each suite writes a history to the real server, and then makes the write that was planned.
import type { Random } from './fuzz/random.ts';
import type { Cluster } from '../support/control-plane.ts';
import { inTurns } from '../support/in-turns.ts';
import { type Edit, fragment } from './edits.ts';
import { type Expected, accepted, expectedOf } from './judge.ts';
import { type Api, asStream } from './session.ts';

export interface Lab {
  readonly cluster: Cluster;
  readonly api: Api;
  readonly edit: Edit;
}

/** The manifest that a case starts from, and the case's own random choices. */
export interface Draft {
  readonly base: any;
  readonly rng: Random;
}

export interface Case {
  readonly manifest: any;
  readonly live?: any;
  /** How `plan` is told who applies. */
  readonly flags: readonly string[];
  readonly manager?: string;
}

interface Suite {
  readonly prepare: (lab: Lab, drafts: readonly Draft[]) => Promise<Case[]>;
  /** The server's answer to each case, or undefined where it gave no verdict. */
  readonly deploy: (lab: Lab, cases: readonly Case[]) => Promise<(Expected | undefined)[]>;
}

export const each = <T, R>(items: readonly T[], task: (item: T) => Promise<R>): Promise<R[]> => inTurns(items, task, 8);

/** Makes up to three writes by others, as happen between two deployments, and gives the live object. */
async function meddle({ api, edit }: Lab, { base, rng }: Draft): Promise<any> {
  for (let steps = rng.below(4); steps > 0; steps--) {
    const roll = rng.below(100);
    if (roll < 40) await api.update(edit(await api.get(base), rng), 'kubectl-edit');
    else if (roll < 75) await api.apply(edit(fragment(base, rng), rng), 'operator', 'force=true');
    else if (roll < 90)
      await api.patch(base, 'kube-controller-manager', { spec: { replicas: 2 + rng.below(5) } }, '/scale');
    else if (roll < 96)
      await api.patch(base, 'kube-controller-manager', { status: { observedGeneration: 1 } }, '/status');
    else await api.patch(base, 'kubectl-patch', { metadata: { managedFields: [{}] } });
  }
  return api.get(base);
}

const nextManifest = ({ edit }: Lab, { base, rng }: Draft): any => edit(base, rng, rng.below(4));

const asApi = (manager: string, force = false) => ({
  manager,
  flags: ['--client=api', `--field-manager=${manager}`, ...(force ? ['--force-conflicts'] : [])],
});

/** Runs `kubectl apply` on all objects at once, and gives the names that it accepted. */
async function kubectlApply({ cluster }: Lab, objects: readonly any[], ...flags: string[]): Promise<Set<string>> {
  const { stdout } = await cluster.kubectl(['apply', '-f', '-', '-o', 'name', ...flags], asStream(objects));
  return new Set(stdout.split('\n').map((line) => line.slice(line.indexOf('/') + 1)));
}

const afterClientSide =
  (...flags: string[]): Suite['prepare'] =>
  async (lab, drafts) => {
    const created = await kubectlApply(
      lab,
      drafts.map(({ base }) => base),
    );
    return each(
      drafts.filter(({ base }) => created.has(base.metadata.name)),
      async (draft) => ({ live: await meddle(lab, draft), manifest: nextManifest(lab, draft), flags }),
    );
  };

async function deployWithKubectl(lab: Lab, cases: readonly Case[], ...flags: string[]) {
  const manifests = cases.map(({ manifest }) => manifest);
  const applied = await kubectlApply(lab, manifests, ...flags);
  return each(cases, async ({ manifest, live }) =>
    applied.has(manifest.metadata.name) ? accepted(await lab.api.get(manifest), live) : undefined,
  );
}

export const PLAN_SUITES: Readonly<Record<string, Suite>> = {
  create: {
    prepare: async (lab, drafts) =>
      drafts.map((draft) => ({ manifest: nextManifest(lab, draft), ...asApi('deployer') })),
    deploy: ({ api }, cases) =>
      each(cases, async ({ manifest }) => expectedOf(await api.apply(manifest, 'deployer', 'dryRun=All'))),
  },

  'server-side': {
    async prepare(lab, drafts) {
      const cases = await each(drafts, async (draft): Promise<Case[]> => {
        const { base, rng } = draft;
        const create = async (object: any): Promise<boolean> =>
          (await (rng.chance(0.8) ? lab.api.apply(object, 'deployer') : lab.api.create(object, 'fieldManager=helm')))
            .ok;
        if (!(await create(lab.edit(base, rng))) && !(await create(base))) return [];
        const applier = asApi(rng.chance(0.85) ? 'deployer' : 'operator', rng.chance(0.4));
        return [{ live: await meddle(lab, draft), manifest: nextManifest(lab, draft), ...applier }];
      });
      return cases.flat();
    },
    deploy: ({ api }, cases) =>
      each(cases, async ({ manifest, live, manager, flags }) =>
        expectedOf(await api.apply(manifest, manager!, `force=${flags.includes('--force-conflicts')}`), live),
      ),
  },

  'client-side': { prepare: afterClientSide('--server-side=false'), deploy: deployWithKubectl },

  /** From client-side apply to `kubectl apply --server-side`. */
  migration: {
    prepare: afterClientSide(),
    async deploy(lab, cases) {
      // kubectl prints a refusal only as prose, so a dry run of its first request supplies the causes.
      const tried = await each(cases, ({ manifest }) => lab.api.apply(manifest, 'kubectl', 'dryRun=All'));
      const passing = cases.filter((_, index) => tried[index]!.ok);
      const deployed = await deployWithKubectl(lab, passing, '--server-side');
      return tried.map((reply) => (reply.ok ? deployed.shift() : expectedOf(reply)));
    },
  },
};
