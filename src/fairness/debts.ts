/** Ordinary work takes a fraction of this. Only longer pieces run up a debt. */
export const FREE_MS = 20;
/** A debt above this is more than a slow start or a garbage collection explains. */
const TOLERATED_MS = 250;
/** So that a flood is forgiven within seconds of its end. */
const MAX_MS = 3000;
/** The part of one core at which all debts together are paid off. */
const REPAYMENT = 0.25;

/** Who has lately used more CPU than ordinary work does. An entry goes once it is paid off. */
export class Debts {
  readonly #owed = new Map<string, number>();
  #settledAt = 0;

  charge(debtor: string, cpuMs: number): void {
    if (cpuMs <= FREE_MS) return;
    this.#settle();
    this.#owed.set(debtor, Math.min((this.#owed.get(debtor) ?? 0) + cpuMs, MAX_MS));
  }

  isInDebt(debtor: string, toleratedMs = TOLERATED_MS): boolean {
    if (!this.#owed.has(debtor)) return false;
    this.#settle();
    return (this.#owed.get(debtor) ?? 0) > toleratedMs;
  }

  // At a fixed rate for each, enough namespaces could take turns to keep the process busy and all stay out of debt.
  #settle(): void {
    const now = performance.now();
    if (now - this.#settledAt < FREE_MS) return;
    const paid = ((now - this.#settledAt) * REPAYMENT) / this.#owed.size;
    this.#settledAt = now;
    for (const [debtor, owed] of this.#owed) {
      if (owed > paid) this.#owed.set(debtor, owed - paid);
      else this.#owed.delete(debtor);
    }
  }
}
