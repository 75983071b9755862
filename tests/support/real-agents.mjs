// Points each real agent at a scripted model, with its telemetry and updates off.

import { existsSync } from "node:fs";
import { join } from "node:path";
import { inherited, isolated } from "./isolate.mjs";

const platform = `${process.platform}-${process.arch}`;
const on = (...names) => Object.fromEntries(names.map((name) => [name, "1"]));

const agents = {
  hermes: (url) => ({
    program: ["hermes", "hermes/bin/hermes"],
    env: on("HERMES_DISABLE_LAZY_INSTALLS"),
    files: {
      ".hermes/config.yaml": JSON.stringify({
        model: {
          provider: "custom",
          default: "scripted",
          base_url: `${url}/v1`,
          api_key: "dummy",
          context_length: 200_000,
          supports_vision: true,
        },
        agent: { api_max_retries: 1, image_input_mode: "native" },
        approvals: { mode: "manual" },
        security: { tirith_enabled: false, allow_lazy_installs: false },
        model_catalog: { enabled: false },
        lsp: { enabled: false },
        curator: { enabled: false },
      }),
    },
  }),
  claude: (url) => ({
    program: ["claude", `claude/node_modules/@anthropic-ai/claude-code-${platform}/claude`],
    env: {
      ANTHROPIC_BASE_URL: url,
      ANTHROPIC_API_KEY: "dummy",
      ...on("CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC", "CLAUDE_CODE_MAX_RETRIES"),
      ...on("DISABLE_TELEMETRY", "DISABLE_AUTOUPDATER", "DISABLE_ERROR_REPORTING"),
    },
  }),
  codex: (url) => ({
    program: ["codex-acp", "codex/node_modules/.bin/codex-acp"],
    env: { SCRIPTED_KEY: "dummy" },
    files: {
      ".codex/config.toml": `model = "gpt-5.5"
model_provider = "scripted"
check_for_update_on_startup = false
analytics.enabled = false
features.plugins = false

[model_providers.scripted]
name = "scripted"
base_url = "${url}/v1"
wire_api = "responses"
env_key = "SCRIPTED_KEY"
request_max_retries = 1
stream_max_retries = 1
`,
    },
  }),
  gemini: (url) => ({
    program: ["gemini", "gemini/node_modules/.bin/gemini"],
    env: { GEMINI_API_KEY: "dummy", GOOGLE_GEMINI_BASE_URL: url, GEMINI_CLI_TRUST_WORKSPACE: "true" },
    files: {
      ".gemini/settings.json": JSON.stringify({
        model: { name: "gemini-2.5-pro" },
        security: { auth: { selectedType: "gemini-api-key" } },
        privacy: { usageStatisticsEnabled: false },
        telemetry: { enabled: false },
        general: { enableAutoUpdate: false, enableAutoUpdateNotification: false },
        tools: { useRipgrep: false },
      }),
    },
  }),
  opencode: (url) => {
    const model = {
      tool_call: true,
      cost: { input: 1, output: 2 },
      modalities: { input: ["text", "image"], output: ["text"] },
      limit: { context: 200_000, output: 8000 },
    };
    const features = [
      "AUTOUPDATE",
      "MODELS_FETCH",
      "DEFAULT_PLUGINS",
      "LSP_DOWNLOAD",
      "CLAUDE_CODE",
      "EXTERNAL_SKILLS",
    ];
    return {
      program: ["opencode", `opencode/node_modules/opencode-${platform}/bin/opencode`],
      env: {
        npm_config_offline: "true",
        ...on("OPENCODE_PURE", ...features.map((name) => `OPENCODE_DISABLE_${name}`)),
      },
      files: {
        ".config/opencode/opencode.json": JSON.stringify({
          model: "local/scripted",
          small_model: "local/scripted",
          enabled_providers: ["local"],
          autoupdate: false,
          share: "disabled",
          provider: {
            local: {
              npm: "@ai-sdk/openai-compatible",
              options: { baseURL: `${url}/v1`, apiKey: "dummy" },
              models: { scripted: model, other: model },
            },
          },
        }),
      },
    };
  },
};

export const REAL_AGENTS = Object.keys(agents);

/** The program to link, the variables and the files in the home folder that one agent needs. */
export function realAgent(name, url) {
  if (!isolated)
    throw new Error("Real agents run only in a network namespace, and `unshare` could not make one.");
  const { program, env, files = {} } = agents[name](url);
  const path = join(inherited.UMPIRE_TOOLS, program[1]);
  if (!existsSync(path)) throw new Error(`${path} is missing. \`cargo xtask test all-agents\` installs it.`);
  return { command: program[0], path, env, files };
}
