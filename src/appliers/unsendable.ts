import type { Notice } from '../model/errors/errors.ts';
import { identityOf } from '../model/object/identity.ts';
import { type JsonMap, at, stringAt, typeName } from '../model/object/value.ts';

/** Why a manifest cannot be sent at all: it lacks an apiVersion, a kind or a name. Empty if it can be. */
export function whyUnsendable(object: JsonMap): Notice[] {
  const { apiVersion, kind, name } = identityOf(object);
  if (apiVersion && kind && name) return [];
  return [['apiVersion'], ['kind'], ['metadata', 'name']].flatMap((path) => {
    const value = at(object, ...path);
    if (stringAt(value)) return [];
    const field = `.${path.join('.')}`;
    if (value !== undefined && value !== null && value !== '') {
      return [{ code: 'WRONG_TYPE', message: `must be a string, not a ${typeName(value)}`, field }];
    }
    const generated = path.length > 1 && stringAt(object, 'metadata', 'generateName');
    const advice = generated ? '; generateName works only with kubectl create' : '';
    return [{ code: 'REQUIRED', message: `is required${advice}`, field }];
  });
}
