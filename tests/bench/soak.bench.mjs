// The full soak. UMPIRE_SOAK_SEED and UMPIRE_SOAK_KILLS choose another.

import { soak } from "../runs/soak.mjs";
import { sandbox } from "../support/index.mjs";

const box = sandbox();
const seed = Number(process.env.UMPIRE_SOAK_SEED ?? 2);
try {
  const { kills, runs } = await soak(box, { seed, kills: Number(process.env.UMPIRE_SOAK_KILLS ?? 200) });
  console.log(`Seed ${seed}: ${kills} kills in ${runs} runs, and each ended as an undisturbed one does.`);
} finally {
  await box.close();
}
