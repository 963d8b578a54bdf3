export interface Warning {
  code: string;
  /** Never holds a path or text from the inputs' content. */
  message: string;
  file?: string;
  count?: number;
}

/** Collects warnings. Repeats of one code and message become one warning with their counts added. */
export class Warnings {
  private readonly byText = new Map<string, Warning & { count: number }>();

  add(code: string, message: string, count = 1): void {
    const key = `${code} ${message}`;
    const known = this.byText.get(key);
    if (known) known.count += count;
    else this.byText.set(key, { code, message, count });
  }

  list(): Warning[] {
    return [...this.byText.keys()].sort().map((key) => this.byText.get(key) as Warning);
  }
}
