// What an Application or Kustomization says that the plan does not follow.
import { type Notice, describeSource } from '../../manifest/errors.ts';
import type { Manifest } from '../../manifest/identity.ts';
import { closest } from '../../manifest/suggest.ts';
import { type Json, type JsonMap, at, isList, mapAt } from '../../manifest/value.ts';
import { UNKNOWN_SETTING } from './metadata.ts';
import { LIVE } from './settings.ts';

/**
 * Keys that look like one of these dotted settings, but are misspelt or stand at another level.
 * The server prunes such a key, so the controller never sees it.
 */
export function mistypedSettings(app: JsonMap | undefined, settings: readonly string[]): Notice[] {
  const byKey = new Map(settings.map((setting) => [setting.slice(setting.lastIndexOf('.') + 1), setting]));
  const parents = new Set(settings.map((setting) => setting.slice(0, setting.lastIndexOf('.'))));
  return [...parents].flatMap((parent) =>
    keysAt(app, parent).flatMap((key) => {
      const [written, meant] = [`${parent}.${key}`, byKey.get(closest(key, byKey.keys()) ?? '')];
      if (!meant || meant === written) return [];
      return {
        code: UNKNOWN_SETTING,
        message: `${written} is not a setting, and has no effect; did you mean ${meant}?`,
      };
    }),
  );
}

/** The keys of the map at a dotted path, or of each map of the list there. */
function keysAt(app: JsonMap | undefined, path: string): string[] {
  const value: Json | undefined = at(app, ...path.split('.'));
  return [...new Set((isList(value) ? value : [value]).flatMap((item) => Object.keys(mapAt(item))))];
}

/** Warnings about an object's settings, each with the file and line of that object. */
export function located(warnings: readonly Notice[], owner: Manifest | undefined): Notice[] {
  const place = owner && owner.source !== LIVE ? `${describeSource(owner.source)}: ` : '';
  return warnings.map((warning) => ({ ...warning, message: place + warning.message }));
}

/** Nothing in a setting says which context of a kubeconfig reaches the cluster that it names. */
export function otherCluster(setting: string): Notice {
  const message = `${setting} may name another cluster; the live state must be that cluster's, by --context or --live`;
  return { code: 'OTHER_CLUSTER', message };
}
