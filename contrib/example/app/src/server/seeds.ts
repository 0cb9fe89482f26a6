import { defineService } from "@taujs/server/config";

const packets: Record<string, { left: number; donor?: { town: string } }> = {
  borage: { left: 12, donor: { town: "Ludlow" } },
  orache: { left: 3 },
};

export const seeds = defineService({
  list: async () => ({ names: Object.keys(packets) }),

  get: async ({ name }: { name: string }) => {
    const packet = packets[name];
    return { name, left: packet.left, from: packet.donor!.town };
  },
});
