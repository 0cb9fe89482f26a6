export interface Loaf {
  name: string;
  cents: number;
}

export const menu: readonly Loaf[] = [
  { name: "rye", cents: 540 },
  { name: "baguette", cents: 280 },
  { name: "sourdough", cents: 650 },
];

export function find(name: string): Loaf | undefined {
  return menu.find((loaf) => loaf.name === name);
}
