import { type Url, escapedPath, isRequestUri, parseUrl, queryOf, splitHost } from '../../text/go-url.ts';
import { spend } from '../budget.ts';
import type { Changes } from '../changes.ts';
import { BOOL, STRING, listType, mapType, objectType } from '../types.ts';
import { BuiltMap, CelError, CelList, type Failure, NO_OVERLOAD, Opaque, type Value } from '../values.ts';
import { type Overload, func, method, readsText } from './overload.ts';

const URL_TYPE = objectType('kubernetes.URL');

class UrlValue extends Opaque {
  readonly type = URL_TYPE;
  readonly url: Url;

  constructor(url: Url) {
    super();
    this.url = url;
  }

  equals(other: Value): boolean | Failure {
    const spelling = ({ url }: UrlValue): string => JSON.stringify({ ...url, path: escapedPath(url) });
    return other instanceof UrlValue ? spelling(this) === spelling(other) : NO_OVERLOAD;
  }
}

function isUrl(text: string): boolean {
  spend(text.length / 10);
  return isRequestUri(text);
}

function toUrl(text: string): Value {
  const url = isRequestUri(text) && parseUrl(text);
  return url ? new UrlValue(url) : new CelError('URL parse error during conversion from string');
}

function query({ url }: UrlValue): Value {
  spend(url.query.length);
  return new BuiltMap(Array.from(queryOf(url), ([key, values]) => [key, new CelList(values)]));
}

const part = (name: string, read: (url: Url) => string): Overload =>
  method(name, [URL_TYPE], STRING, ({ url }: UrlValue) => read(url));

export const urlFunctions = ({ pricesEquality }: Changes): readonly Overload[] => [
  func('url', [STRING], URL_TYPE, toUrl, readsText(1, pricesEquality)),
  func('isURL', [STRING], BOOL, isUrl),
  part('getScheme', (url) => url.scheme),
  part('getHost', (url) => url.host),
  part('getHostname', (url) => splitHost(url).name),
  part('getPort', (url) => splitHost(url).port),
  part('getEscapedPath', escapedPath),
  method('getQuery', [URL_TYPE], mapType(STRING, listType(STRING)), query),
];
