// Every screen, in the sidebar's order. To add one, list it here.

import { newRunScreen } from "../new-run/screen.ts";
import { planScreen } from "../plan/screen.ts";
import { runScreen } from "../run/screen.ts";
import type { Screen } from "../shell/router.ts";
import { agentsScreen } from "./agents.ts";
import { needsYouScreen } from "./needs-you.ts";
import { projectsScreen } from "./projects.ts";
import { rulesScreen } from "./rules.ts";
import { searchScreen } from "./search.ts";

export const screens: Screen[] = [
  newRunScreen,
  needsYouScreen,
  planScreen,
  rulesScreen,
  agentsScreen,
  searchScreen,
  projectsScreen,
  runScreen,
];
