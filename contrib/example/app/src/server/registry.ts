import { createServiceData, defineServiceRegistry } from "@taujs/server/config";

import { seeds } from "./seeds.ts";

export const serviceRegistry = defineServiceRegistry({ seeds });
export const serviceData = createServiceData<typeof serviceRegistry>();
