// Matching every selector with every pod takes their product in the worst case, however it is indexed. So the work is
// counted, in steps of about one label comparison, and what is left when the count runs out is unknown.

export interface Steps {
  /** For finding out which policies select which clients, and what each differently labelled client adds to that. */
  readonly selection: number;
  readonly perClient: number;
  /** For one question, however many clients it is put to. */
  readonly question: number;
}

/** A write must be judged quickly however many pods it selects. An audit has time for them all. */
export const STEPS = {
  write: { selection: 800_000, perClient: 0, question: 300_000 },
  audit: { selection: 800_000, perClient: 40, question: 1_000_000 },
} as const satisfies Record<string, Steps>;

export class Budget {
  left: number = STEPS.write.question;

  /** Over all renewals. */
  spent = 0;

  /** Whether the steps may be taken. */
  spend(steps: number): boolean {
    this.left -= steps;
    this.spent += steps;
    return !this.isSpent;
  }

  renew(steps: number = STEPS.write.question): void {
    this.left = steps;
  }

  get isSpent(): boolean {
    return this.left < 0;
  }
}
