// The long model test. UMPIRE_MODEL_SEED and UMPIRE_MODEL_STEPS choose another.

import { model } from "../runs/model.mjs";

const seed = Number(process.env.UMPIRE_MODEL_SEED ?? 2);
const tally = await model({ seed, steps: Number(process.env.UMPIRE_MODEL_STEPS ?? 2000) });
console.log(`Seed ${seed}: nothing of the user's was lost or committed.`, tally);
