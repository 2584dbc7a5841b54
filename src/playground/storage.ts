// Keeps the state across a reload. Session storage ends with the tab, so a pasted Secret does not outlive it.
import * as v from 'valibot';
import { type State, INITIAL, STATE } from './state.ts';

const KEY = 'fieldwise-playground';

export function loadState(): State {
  try {
    return v.parse(STATE, JSON.parse(sessionStorage.getItem(KEY) ?? ''));
  } catch {
    return INITIAL;
  }
}

/** False if the browser's storage is full or turned off. */
export function saveState(state: State): boolean {
  try {
    sessionStorage.setItem(KEY, JSON.stringify(state));
    return true;
  } catch {
    return false;
  }
}
