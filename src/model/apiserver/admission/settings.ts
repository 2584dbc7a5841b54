import { FieldwiseError } from '../../errors/errors.ts';
import { closest } from '../../text/suggest.ts';
import type { AdmissionSettings } from '../context.ts';
import { PLUGIN_NAMES } from './chain.ts';
import { authenticated } from './user.ts';

/** Each is the command line flag of the same name. */
export interface AdmissionOptions {
  readonly disableAdmissionPlugins?: readonly string[];
  readonly appliedBy?: string;
  readonly appliedByGroup?: readonly string[];
}

export function admissionSettings(options: AdmissionOptions): AdmissionSettings {
  const { disableAdmissionPlugins: disabledPlugins, appliedBy, appliedByGroup } = options;
  if (appliedBy === '' || (!appliedBy && appliedByGroup?.length)) {
    throw new FieldwiseError('USAGE', '--applied-by must name the user who applies', {
      hint: 'A service account is system:serviceaccount:NAMESPACE:NAME.',
    });
  }
  const stray = disabledPlugins?.find((name) => !PLUGIN_NAMES.includes(name));
  if (stray !== undefined) {
    const meant = closest(stray, PLUGIN_NAMES);
    throw new FieldwiseError('USAGE', `${stray} is not an admission plugin that is on by default`, {
      hint: meant ? `Did you mean ${meant}?` : `Those are: ${PLUGIN_NAMES.join(', ')}`,
    });
  }
  return { disabledPlugins, user: appliedBy ? authenticated(appliedBy, appliedByGroup) : undefined };
}
