// An encrypted variable has the same stand-in in both revisions, so a new value shows in no object that takes it.
import type { Notice } from '../../model/errors/errors.ts';
import { identityOf, label } from '../../model/object/identity.ts';
import { formatJson } from '../../model/object/json-text.ts';
import { firstOf } from '../../model/text/words.ts';
import type { App } from '../repository/app.ts';

export function ciphertextWarnings(before: App, after: App): Notice[] {
  const changed = [...(after.ciphertexts ?? [])]
    .filter(([standIn, now]) => (before.ciphertexts?.get(standIn) ?? now) !== now)
    .map(([standIn]) => standIn);
  if (!changed.length) return [];
  const holders = after.manifests
    .filter(({ object }) => changed.some((standIn) => formatJson(object).includes(standIn)))
    .map(({ object }) => label(identityOf(object)));
  const message = `the ciphertext behind ${firstOf(changed, 5)} changes, so ${firstOf(holders, 5) || 'its objects'} may change in ways that are not shown`;
  return [{ code: 'ENCRYPTED_VALUE_CHANGES', message }];
}
