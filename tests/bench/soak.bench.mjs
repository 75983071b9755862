// The full soak. UMPIRE_SOAK_SEED and UMPIRE_SOAK_KILLS choose another, and UMPIRE_SOAK_WAYS some of its ways,
// as in "race,live rewind".

import { soak } from "../runs/soak.mjs";
import { sandbox } from "../support/index.mjs";

const { UMPIRE_SOAK_SEED: seed = 2, UMPIRE_SOAK_KILLS: kills = 500, UMPIRE_SOAK_WAYS: ways } = process.env;
const counted = ({ kills, runs }) => `${kills} kills in ${runs} ${runs === 1 ? "run" : "runs"}`;

const box = sandbox();
try {
  const tally = await soak(box, { seed: Number(seed), kills: Number(kills), ways: ways?.split(",") });
  const each = Object.entries(tally.ways).map(([name, way]) => `${name}: ${counted(way)}`);
  console.log(
    `Seed ${seed}: ${counted(tally)}, and each ended as an undisturbed one does (${each.join("; ")}).`,
  );
} finally {
  await box.close();
}
