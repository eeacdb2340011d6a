/**
 * Matching every selector with every pod takes their product in the worst case, however it is indexed. So the work on
 * one question is counted, and what is left when the count runs out is unknown. A step is about one label comparison.
 */
export const MAX_STEPS = 3_000_000;

export class Budget {
  #left = MAX_STEPS;

  /** Whether the steps may be taken. */
  spend(steps: number): boolean {
    this.#left -= steps;
    return !this.isSpent;
  }

  /** Starts on another question. */
  renew(): void {
    this.#left = MAX_STEPS;
  }

  get isSpent(): boolean {
    return this.#left < 0;
  }
}
