import { parseUrl } from '../../text/go-url.ts';
import { notEmpty } from './empty.ts';
import { type Format, DNS_NAME } from './formats.ts';
import { type GroupRules, between, exactlyOne, required, text } from './rules.ts';

const WEBHOOK_URL: Format = {
  test(text) {
    const url = parseUrl(text);
    return url?.scheme === 'https' && !!url.host && url.user === undefined && !url.query && !url.fragment;
  },
  wanted: 'an https URL with a host, and without a user, a query or a fragment',
};
const WEBHOOK_PATH: Format = {
  test: (path) =>
    path === '/' || (path.startsWith('/') && path.slice(1).replace(/\/$/, '').split('/').every(DNS_NAME.test)),
  wanted: "a path of lower-case domain names, each after a '/'",
};

/** The address of an admission webhook, or of a CRD's conversion. */
export const CLIENT_RULES: GroupRules = {
  WebhookClientConfig: [exactlyOne('url', 'service'), text('url', WEBHOOK_URL), ...notEmpty('url')],
  ServiceReference: [required('name', 'namespace'), between('port', 1, 65_535), text('path', WEBHOOK_PATH)],
};
