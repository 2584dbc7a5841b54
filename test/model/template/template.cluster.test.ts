import { expect, test } from 'vitest';
import { sharedCluster } from '../../support/cluster.ts';
import { OBJECT, TEMPLATES } from './templates.ts';

test.each(TEMPLATES)('Go renders %s as the table says', async (text, expected) => {
  const args = ['label', '--local', '-f', '-', '--overwrite', 'team=shop', '-o', `go-template=${text}`];
  expect((await sharedCluster().kubectl(args, JSON.stringify(OBJECT))).stdout).toBe(expected);
});
