// The server looks a zone up as a file of the tz database. `Intl` has the same zones, but ignores case, and adds some names.

/** The zones whose whole name is a few capitals. `Intl` also takes abbreviations such as PST and IST. */
const SHORT_NAMES = new Set('CET EET EST GB GMT HST MET MST NZ PRC ROC ROK UCT UTC WET'.split(' '));
/** Zones that `Intl` may lack. */
const OTHERS = new Set(['Factory', 'America/Coyhaique', 'America/Ciudad_Juarez']);

export function isTimeZone(text: string): boolean {
  const name = text.replace(/^(?:posix|right)\//, '');
  if (SHORT_NAMES.has(name) || OTHERS.has(name)) return true;
  if (/^[a-z]{0,3}$|^SystemV\//i.test(name) || !/^[A-Z][\w+-]*(?:\/[A-Z][\w+-]*)*$/.test(name)) return false;
  try {
    const known = new Intl.DateTimeFormat('en', { timeZone: name }).resolvedOptions().timeZone;
    return known === name || known.toLowerCase() !== name.toLowerCase();
  } catch {
    return false;
  }
}
