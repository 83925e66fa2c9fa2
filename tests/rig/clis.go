package rig

// CLIs lists the pinned harnesses.
var CLIs = []CLI{
	{
		Name: "pi", Big: "mock/big", Small: "mock/small", runtime: "node", Terminal: true,
		files: map[string]string{".pi/agent/models.json": piModels},
		env:   []string{"PI_OFFLINE=1", "PI_SKIP_VERSION_CHECK=1", "PI_TELEMETRY=0"},
	},
	{
		Name: "claude", Big: "claude-opus-5-6", Small: "claude-sonnet-5-6", Terminal: true, Subagents: true,
		files: map[string]string{".claude.json": `{"hasCompletedOnboarding": true, "customApiKeyResponses": {"approved": ["dummy"]}}`, "run/.keep": ""},
		env: []string{
			"ANTHROPIC_BASE_URL={url}", "ANTHROPIC_API_KEY=dummy", "XDG_RUNTIME_DIR={home}/run", "CLAUDE_CODE_TMPDIR={home}/run",
			"CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC=1", "DISABLE_AUTOUPDATER=1", "DISABLE_TELEMETRY=1",
		},
	},
	{
		Name: "codex", Big: "gpt-6-sol", Small: "gpt-6-luna", runtime: "node", Terminal: true, Subagents: true,
		files: map[string]string{".codex/config.toml": codexConfig},
		env:   []string{"MOCK_KEY=dummy"},
	},
	{
		Name: "omp", Big: "mock/big", Small: "mock/small", runtime: "bun", Optional: true, Terminal: true, Subagents: true,
		files: map[string]string{".omp/agent/models.yml": piModels, ".omp/agent/config.yml": ompConfig},
		env:   []string{"OMP_SKIP_SETUP=1"},
	},
	{
		Name: "opencode", Big: "mock/big", Small: "mock/small", Optional: true, Subagents: true,
		files: opencodeFiles, env: opencodeEnv,
	},
	{
		Name: "opencode-acp", Big: "mock/big", Small: "mock/small", Optional: true, ACP: true,
		program: "opencode", definition: opencodeByACP, files: opencodeFiles, env: opencodeEnv,
	},
	{
		Name: "gemini", Big: "gemini-3.1-pro-preview", Small: "gemini-2.5-pro", runtime: "node", Optional: true, ACP: true,
		files: map[string]string{".gemini/settings.json": geminiSettings},
		env:   []string{"GOOGLE_GEMINI_BASE_URL={url}", "GEMINI_API_KEY=dummy"},
	},
	{
		Name: "qwen", Big: "big", Small: "small", runtime: "node", Optional: true, ACP: true,
		files: map[string]string{".qwen/settings.json": qwenSettings},
		env:   []string{"MOCK_KEY=dummy"},
	},
	{
		Name: "copilot", Big: "claude-sonnet-4.6", Small: "small", Optional: true, ACP: true, Subagents: true,
		env: []string{
			"COPILOT_PROVIDER_BASE_URL={url}/v1", "COPILOT_PROVIDER_API_KEY=dummy", "COPILOT_MODEL=other",
			"COPILOT_OFFLINE=true", "COPILOT_AUTO_UPDATE=false",
		},
	},
}

// piModels has two providers, so that a test can fail one account and not the other.
const piModels = `{"providers": {
  "mock": {"baseUrl": "{url}/v1", "api": "openai-completions", "apiKey": "dummy", "models": [
    {"id": "big", "reasoning": true, "contextWindow": 200000, "maxTokens": 16000,
     "cost": {"input": 10, "output": 50, "cacheRead": 1, "cacheWrite": 0}},
    {"id": "small", "contextWindow": 100000, "maxTokens": 8000,
     "cost": {"input": 1, "output": 5, "cacheRead": 0.1, "cacheWrite": 0}},
    {"id": "other", "reasoning": true, "contextWindow": 400000, "maxTokens": 16000,
     "cost": {"input": 2, "output": 10, "cacheRead": 0.2, "cacheWrite": 0}}]},
  "spare": {"baseUrl": "{url}/v1", "api": "openai-completions", "apiKey": "dummy", "models": [
    {"id": "backup", "contextWindow": 100000, "maxTokens": 8000}]}}}
`

// codexConfig closes /tmp. The sandbox would leave an empty .git there, at which go build stops.
const codexConfig = `model_provider = "mock"
check_for_update_on_startup = false
web_search = "disabled"
analytics.enabled = false
sandbox_workspace_write.exclude_slash_tmp = true

[features]
plugins = false
apps = false
daemon_auto_start = false
daemon_updates = false

[model_providers.mock]
name = "mock"
base_url = "{url}/v1"
env_key = "MOCK_KEY"
wire_api = "responses"
`

// ompConfig turns off the providers that omp would look for on this machine's ports.
const ompConfig = `{"startup": {"checkUpdate": false, "setupWizard": false}, "marketplace": {"autoUpdate": "off"},
 "dev": {"autoqa": false}, "todo": {"reminders": false}, "disabledProviders": ["ollama", "llama.cpp", "lm-studio"]}
`

var (
	opencodeFiles = map[string]string{".config/opencode/opencode.json": opencodeConfig}
	opencodeEnv   = []string{
		"OPENCODE_DISABLE_AUTOUPDATE=1", "OPENCODE_DISABLE_MODELS_FETCH=1", "OPENCODE_DISABLE_LSP_DOWNLOAD=1",
		"OPENCODE_DISABLE_DEFAULT_PLUGINS=1", "npm_config_offline=true",
	}
)

// opencodeByACP is the entry in lib/harness/acp/README.md, which shows that an agent can be added by config alone.
// It has opencode ask before every call, so that the driver decides, and withholds subagents, whose cost would go unseen.
const opencodeByACP = `{"acp": ["opencode", "acp", "--print-logs", "--log-level", "ERROR"], "isolated": ["--pure"], "usage": {"cost": true},
 "files": {"settings.json": "{\"agent\": {\"title\": {\"disable\": true}, \"build\": {\"permission\": {\"*\": \"ask\", \"external_directory\": \"allow\", \"task\": \"deny\"}}}}"},
 "env": {"OPENCODE_CONFIG": "{scratch}/settings.json"},
 "stderr": "capture(\"stream error.*error[.]error=\\\"(?<message>[^\\\"]*)\") | {type: \"retry\", failure: .}",
 "writable": ["~/.local/share/opencode", "~/.local/state/opencode"]}`

const opencodeConfig = `{"$schema": "https://opencode.ai/config.json", "autoupdate": false, "share": "disabled", "enabled_providers": ["mock"],
 "provider": {"mock": {"npm": "@ai-sdk/openai-compatible", "options": {"baseURL": "{url}/v1", "apiKey": "dummy"}, "models": {
   "big": {"reasoning": true, "limit": {"context": 200000, "output": 16000}, "cost": {"input": 10, "output": 50, "cache_read": 1}},
   "small": {"limit": {"context": 100000, "output": 8000}, "cost": {"input": 1, "output": 5, "cache_read": 0.1}},
   "other": {"reasoning": true, "limit": {"context": 400000, "output": 16000}, "cost": {"input": 2, "output": 10}}}}}}
`

const geminiSettings = `{"security": {"auth": {"selectedType": "gemini-api-key"}}, "privacy": {"usageStatisticsEnabled": false},
 "telemetry": {"enabled": false}, "general": {"enableAutoUpdate": false, "enableAutoUpdateNotification": false}}
`

// qwenSettings turns off the requests that qwen makes after a turn, which would use up a script's steps.
const qwenSettings = `{"security": {"auth": {"selectedType": "openai"}}, "privacy": {"usageStatisticsEnabled": false},
 "telemetry": {"enabled": false}, "general": {"enableAutoUpdate": false}, "ui": {"enableFollowupSuggestions": false},
 "memory": {"enableManagedAutoMemory": false, "enableManagedAutoDream": false, "enableAutoSkill": false},
 "model": {"name": "other"}, "modelProviders": {"openai": [
   {"id": "big", "envKey": "MOCK_KEY", "baseUrl": "{url}/v1", "generationConfig": {"contextWindowSize": 200000}},
   {"id": "small", "envKey": "MOCK_KEY", "baseUrl": "{url}/v1", "generationConfig": {"contextWindowSize": 100000}},
   {"id": "other", "envKey": "MOCK_KEY", "baseUrl": "{url}/v1", "generationConfig": {"contextWindowSize": 400000}}]}}
`
