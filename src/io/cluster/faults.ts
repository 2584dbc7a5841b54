import type { Code } from '../../model/errors/codes.ts';
import { FieldwiseError } from '../../model/errors/errors.ts';
import { MAX_DEPTH } from '../../model/object/limits.ts';
import { errorCode } from '../files/errors.ts';
import type { Route } from './target.ts';

const CUT = ['ECONNRESET', 'EPIPE', 'ECONNABORTED', 'ERR_STREAM_PREMATURE_CLOSE', 'Z_BUF_ERROR', 'Z_DATA_ERROR'];

/** Whether an error befell one request, so that others may still succeed. Any other ends the run. */
export function isPassing(error: unknown): error is FieldwiseError {
  return error instanceof FieldwiseError && /^CLUSTER_(CONNECTION_LOST|TIMEOUT|BAD_RESPONSE)$/.test(error.code);
}

export function timedOut(server: string, milliseconds: number): FieldwiseError {
  return new FieldwiseError('CLUSTER_TIMEOUT', `the cluster at ${server} did not answer in ${milliseconds / 1000} s`, {
    hint: 'Check your network or VPN, or allow more time with --request-timeout.',
  });
}

export function badResponse(server: string, problem: string): FieldwiseError {
  return new FieldwiseError('CLUSTER_BAD_RESPONSE', `${server} ${problem}`, {
    hint: "Check that the kubeconfig's server is the API server's own URL, and that no proxy answers in its place.",
  });
}

export function nestedTooDeep(server: string): FieldwiseError {
  return new FieldwiseError(
    'CLUSTER_BAD_RESPONSE',
    `${server} sent an object that is nested more than ${MAX_DEPTH} levels deep`,
    {
      hint: 'Look at it with kubectl, which has no such limit.',
    },
  );
}

/** One sentence, and what to do, for an error of the network or of TLS. `peer` is the server or the proxy. */
export function explainFault(error: unknown, target: Route, peer: 'cluster' | 'proxy' = 'cluster'): FieldwiseError {
  if (error instanceof FieldwiseError) return error;
  const code = errorCode(error) ?? 'unknown error';
  const who = peer === 'proxy' ? `the proxy ${target.proxy?.host}` : `the cluster at ${target.server}`;
  const setting = peer === 'proxy' ? 'proxy-url or HTTPS_PROXY' : "the kubeconfig's server";
  const fault = (name: Code, message: string, hint: string): FieldwiseError =>
    new FieldwiseError(name, message, { hint });

  // Whatever breaks a connection that was open, such as ETIMEDOUT, the request may have arrived.
  const wasOpen = code !== 'EPROTO' && ['read', 'write'].includes((error as NodeJS.ErrnoException).syscall ?? '');
  if (wasOpen || CUT.includes(code)) {
    return fault(
      'CLUSTER_CONNECTION_LOST',
      `the connection to ${who} was cut`,
      'Try again, and check your network or VPN.',
    );
  }
  if (code.startsWith('HPE_')) return badResponse(target.server, 'did not answer in HTTP');
  if (code === 'ERR_BUFFER_TOO_LARGE') return badResponse(target.server, 'sent an answer that is too large to read');
  if (code === 'ERR_TLS_CERT_ALTNAME_INVALID') {
    const hint = `Correct ${setting}${peer === 'cluster' ? ', or give a name in the certificate as tls-server-name' : ''}.`;
    return fault('CLUSTER_CERTIFICATE', `the certificate of ${who} is for another name`, hint);
  }
  if (code === 'CERT_HAS_EXPIRED' || code === 'CERT_NOT_YET_VALID') {
    const hint = "Check this machine's clock. If it is right, the certificate must be renewed.";
    return fault('CLUSTER_CERTIFICATE', `the certificate of ${who} has expired or is not valid yet`, hint);
  }
  if (/ALERT.*(CERTIFICATE|UNKNOWN_CA)/.test(code)) {
    return fault(
      'CLUSTER_CERTIFICATE',
      `${who} wants a valid client certificate`,
      'Get a new kubeconfig for this cluster.',
    );
  }
  if (/CERT|UNABLE_TO_|INVALID_CA|INVALID_PURPOSE/.test(code)) {
    const hint =
      peer === 'cluster'
        ? 'Get a new kubeconfig for this cluster, or name its authority with --certificate-authority.'
        : "Add the proxy's authority to the cluster's certificate-authority.";
    return fault('CLUSTER_CERTIFICATE', `the certificate of ${who} is not signed by a trusted authority`, hint);
  }
  if (code === 'EPROTO' || code.startsWith('ERR_SSL_')) {
    return fault(
      'CLUSTER_UNREACHABLE',
      `no TLS connection could be agreed with ${who}`,
      `Check scheme and port in ${setting}.`,
    );
  }
  if (code === 'ECONNREFUSED') {
    return fault(
      'CLUSTER_UNREACHABLE',
      `${who} refused the connection`,
      `Check that it is running, and that ${setting} is right.`,
    );
  }
  const reason = code === 'ENOTFOUND' || code === 'EAI_AGAIN' ? 'its name does not resolve' : code;
  return fault(
    'CLUSTER_UNREACHABLE',
    `${who} cannot be reached (${reason})`,
    `Check your network or VPN, and ${setting}.`,
  );
}
