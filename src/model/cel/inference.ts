import { type CelType, DURATION, DYN, NULL, TIMESTAMP, paramOf, sameType, typeVariable } from './types.ts';

const isOpen = ({ kind }: CelType): boolean => kind === 'dyn' || kind === 'variable';
const takesNull = (type: CelType): boolean =>
  [NULL, DURATION, TIMESTAMP].includes(type) || ['object', 'opaque', 'optional'].includes(type.kind);

function isAsGeneral(left: CelType, right: CelType): boolean {
  if (isOpen(left) || isOpen(right)) return isOpen(left);
  if (left.kind !== right.kind || left.name !== right.name) return false;
  return left.kind === 'type' || left.params.every((param, index) => isAsGeneral(param, paramOf(right, index)));
}

export const moreGeneral = (left: CelType, right: CelType): CelType => (isAsGeneral(left, right) ? left : right);

/** What the checker has learnt about the type variables of one expression. */
export class Inference {
  readonly #bound = new Map<CelType, CelType>();
  /** How to take back the bindings of the current attempt. */
  #undo: (readonly [CelType, CelType | undefined])[] = [];
  #count = 0;

  fresh(): CelType {
    return typeVariable(`_var${this.#count++}`);
  }

  /** Generic types with new variables in place of their parameters. */
  instantiate(types: readonly CelType[]): readonly CelType[] {
    let copies: Map<CelType, CelType> | undefined;
    const copy = (type: CelType): CelType => {
      if (type.kind !== 'variable') return type.params.length ? { ...type, params: type.params.map(copy) } : type;
      if (!(copies ??= new Map()).has(type)) copies.set(type, this.fresh());
      return copies.get(type) as CelType;
    };
    return types.map(copy);
  }

  /** Whether each type fits the one in the same place. If all do, what that says about variables is kept. */
  fit(actual: readonly CelType[], wanted: readonly CelType[]): boolean {
    this.#undo = [];
    if (actual.every((type, index) => this.#unify(type, wanted[index] as CelType))) return true;
    for (const [variable, former] of this.#undo.reverse()) {
      if (former) this.#bound.set(variable, former);
      else this.#bound.delete(variable);
    }
    return false;
  }

  /** A type with what is known of its variables. With `final`, one of which nothing is known becomes `dyn`. */
  resolve(type: CelType, final = false): CelType {
    const bound = this.#bound.get(type);
    if (bound) return this.resolve(bound, final);
    if (type.kind === 'variable') return final ? DYN : type;
    return type.params.length ? { ...type, params: type.params.map((param) => this.resolve(param, final)) } : type;
  }

  #unify(left: CelType, right: CelType): boolean {
    if (right.kind === 'variable') {
      const wasBound = this.#bound.has(right);
      if (this.#bind(right, left)) return true;
      if (wasBound) return false;
    }
    if (left.kind === 'variable') return this.#bind(left, right);
    if ([left.kind, right.kind].some((kind) => kind === 'dyn' || kind === 'error')) return true;
    if (left === NULL || right === NULL) return takesNull(left === NULL ? right : left);
    if (left.kind !== right.kind || left.name !== right.name) return false;
    return left.kind === 'type' || left.params.every((param, index) => this.#unify(param, paramOf(right, index)));
  }

  #bind(variable: CelType, type: CelType): boolean {
    const former = this.#bound.get(variable);
    if (variable === type || (former && sameType(former, type))) return true;
    if (former && !this.#unify(type, former)) return false;
    const next = former ? moreGeneral(type, former) : type;
    if (this.#mentions(next, variable)) return !!former;
    this.#undo.push([variable, former]);
    this.#bound.set(variable, next);
    return true;
  }

  #mentions(type: CelType, variable: CelType): boolean {
    const bound = this.#bound.get(type);
    return type === variable || (bound ? [bound] : type.params).some((inner) => this.#mentions(inner, variable));
  }
}
