import { CENTS } from "./list.ts";

/** @implements spec://shop/SHOP#prices r=1 */
export function priceOf(item: string): number {
  return CENTS.get(item)!;
}
