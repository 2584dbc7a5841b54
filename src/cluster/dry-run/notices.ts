import type { Code } from '../../model/errors/codes.ts';
import { type Notice, distinct } from '../../model/errors/errors.ts';
import { type Json, type JsonMap, listAt, stringAt } from '../../model/object/value.ts';

/** Our code for each of the server's messages. The first match counts. */
const CODES: readonly (readonly [RegExp, Code])[] = [
  [/^admission webhook "|ValidatingAdmissionPolicy '|violates PodSecurity|exceeded quota/, 'ADMISSION_DENIED'],
  [
    /is immutable|may not change once set|cannot change roleRef|updates to statefulset spec|pod updates may not/,
    'IMMUTABLE_FIELD',
  ],
  [/field not declared in schema|strict decoding error: unknown field/, 'UNKNOWN_FIELD'],
  [/^namespaces ".*" not found/, 'NO_NAMESPACE'],
  [/because it is being terminated/, 'NAMESPACE_TERMINATING'],
  [/^Required value/, 'REQUIRED'],
];

/** The lines after a CEL compile error, which repeat the expression and point at the fault. */
const CEL_SOURCE = /\n \| [^\n]*\n \| \.*\^/g;
/** A server can print a whole pod template in one message. */
const MAX_LENGTH = 600;

export function warningNotice(text: string): Notice {
  return { code: 'SERVER_WARNING', message: `the server warns: ${shortened(text)}`, fromServer: true };
}

/**
 * A server's refusal as notices: one for each field that it names, or one for the whole object. An error that the model
 * predicted (`predicted`) keeps the model's code.
 */
export function errorsIn(refusal: JsonMap, predicted: readonly Notice[] = []): Notice[] {
  const notice = (cause: Json): Notice => {
    const text = stringAt(cause, 'message') || stringAt(cause, 'reason');
    const place = stringAt(cause, 'field');
    const field = place && place !== '<nil>' && place !== '[]' ? `.${place.replace(/^\./, '')}` : undefined;
    const code =
      CODES.find(([wording]) => wording.test(text))?.[1] ??
      predicted.find((one) => field && one.field === field)?.code ??
      'SERVER_REFUSED';
    const message = `${field ? 'is refused' : 'the server refuses it'}: ${shortened(text.replace(CEL_SOURCE, ''))}`;
    return { code, message, ...(field && { field }), fromServer: true };
  };
  const causes = listAt(refusal, 'details', 'causes').filter((cause) => stringAt(cause, 'field'));
  // A webhook's name is only in the refusal's own message.
  const isWhole = !causes.length || /^admission webhook "|is being terminated$/.test(stringAt(refusal, 'message'));
  return distinct((isWhole ? [refusal] : causes).map(notice));
}

/** Cuts out the middle of a long message, since its start says what is wrong and its end says why. */
function shortened(text: string): string {
  return text.length > MAX_LENGTH ? `${text.slice(0, MAX_LENGTH / 2)} … ${text.slice(-MAX_LENGTH / 2)}` : text;
}
