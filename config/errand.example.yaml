# Copy this file to errand.yaml and keep what you need, or run `errand setup`. Every key is optional.
# "${NAME}" is read from the environment, or from a .env file in this folder. Reference: docs/configuration.md

# Without an owner, each platform prints a code at start. Send `/claim CODE` to the bot in a DM.
owners: [] # such as [telegram:1001, discord:81234]

dataDir: data # SQLite, workspaces and long outputs
# database: "${DATABASE_URL}" # PostgreSQL, for several machines

# With no provider here, Errand uses a key that it finds in the environment, such as ANTHROPIC_API_KEY.
providers:
  # claude: { type: anthropic, apiKey: "${ANTHROPIC_API_KEY}" }
  # local: { type: openai-compatible, baseUrl: "http://127.0.0.1:11434/v1" }

adapters:
  # telegram: { token: "${TELEGRAM_BOT_TOKEN}" }
  # discord: { token: "${DISCORD_BOT_TOKEN}" }
  # koishi: { plugins: { adapter-onebot: { selfId: "9000", protocol: ws, endpoint: "ws://127.0.0.1:3001" } } }

console: { enabled: true, host: 127.0.0.1, port: 7450 }

authority:
  # Dangerous tools that run without a card when only owners are in the turn.
  # restrictedPolicy: { allow: ["tool:create_subtask"] }
  # Who may use what: 0 member, 1 trusted, 2 admin, or owner.
  # thresholds: { "tool:web_fetch": 1, "tool:create_subtask": { level: 1, confirm: false } }
  # Nobody may use these, not even owners.
  # deny: ["tool:bash"]

# search: { type: brave, apiKey: "${BRAVE_API_KEY}" }

mcpServers:
  # docs: { url: "https://example.com/mcp", headers: { Authorization: "Bearer ${DOCS_TOKEN}" }, risk: safe }

plugins: []

# Defaults for every chat. `/session` lists the keys.
settings:
  # model: local/qwen3
  # language: en
  # timezone: Europe/Berlin
  # subtask.idleDeleteHours: 24
