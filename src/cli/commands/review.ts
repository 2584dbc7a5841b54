import type { Command } from 'commander';
import type { ReviewOptions } from '../../workflows/review/run.ts';
import {
  type Flags,
  addAdmissionFlags,
  addHidingFlags,
  addReviewFlags,
  addStateFlags,
  namespaceFlag,
} from '../flags.ts';
import { type Finish, withHost } from '../job.ts';
import { addRepositoryFlags } from './render.ts';

const HELP = `
No cluster is asked unless --context, --kubeconfig, --cluster or --server names one.
Exit codes: 0 nothing changes, 1 something changes, 3 a deploy would fail, 2 could not run, or could not render an app
that the change reaches.

Examples:
  fieldwise review
  fieldwise review clusters/prod --base v1.4 --head v1.5 -o markdown
  fieldwise review clusters/prod --context prod`;

export function addReview(program: Command, finish: Finish): void {
  const command = program
    .command('review')
    .description('show what a change to a GitOps repository does to each cluster, and whether it will deploy')
    .option('--base <ref>', 'the revision to compare with (default: the merge base with the default branch)')
    .option('--head <ref>', 'the revision to review (default: the working tree)');
  const namespace = namespaceFlag("the namespace of a plain overlay's objects that state none");
  addAdmissionFlags(addReviewFlags(addHidingFlags(addStateFlags(addRepositoryFlags(command), namespace))))
    .addHelpText('after', HELP)
    .action(async (paths: string[], flags: Flags<ReviewOptions>) => {
      const { runReview } = await import('../../workflows/review/run.ts');
      const asksCluster = [flags.context, flags.kubeconfig, flags.cluster, flags.server].some(
        (one) => one !== undefined,
      );
      await finish(await withHost(flags, (host) => runReview(paths, { ...flags, asksCluster }, host)), flags);
    });
}
