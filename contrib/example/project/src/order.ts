import { find, type Loaf } from "./menu.js";

export class Order {
  readonly loaves: Loaf[] = [];

  add(name: string): boolean {
    const loaf = find(name);
    if (loaf) this.loaves.push(loaf);
    return loaf !== undefined;
  }

  /** The price of the order, in cents. */
  total(): number {
    return this.loaves.reduce((sum, loaf) => sum + loaf.cents, 0);
  }
}
