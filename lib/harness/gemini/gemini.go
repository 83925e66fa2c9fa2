// Package gemini defines Google's Gemini CLI, which is driven through ACP.
package gemini

import (
	"fleetkit/lib/harness"
	"fleetkit/lib/harness/defined"
	"fleetkit/lib/home"
)

// New returns the harness.
func New() *harness.Harness {
	return defined.Builtin("gemini", "0.72.0", home.Harness{
		ACP:           home.Argv{{"gemini"}, {"--acp"}, {"--model", "{model}"}, {"--approval-mode", "default"}, {"--admin-policy", "{scratch}/unattended.toml"}},
		CancelForgets: true,

		// Without trust it loads nothing from a project. This wins over the user's list of trusted folders.
		Env:      map[string]string{"GEMINI_CLI_TRUST_WORKSPACE": "{trusted}"},
		Isolated: home.Argv{{"--include-directories", "{dir}"}},

		// Without trust it also skips the first of these, and takes a key from the second but not that key's endpoint.
		EnvFiles: []string{"${GEMINI_CLI_HOME:-~}/.gemini/.env", "${GEMINI_CLI_HOME:-~}/.env"},

		// Only an administrator's rules outrank the user's.
		ReadOnly: home.Argv{{"--admin-policy", "{scratch}/read-only.toml"}},
		Files:    map[string]string{"unattended.toml": unattendedPolicy, "read-only.toml": readOnlyPolicy},

		Usage:    home.Usage{Tokens: home.TokensOfTurn, Calls: true, ThoughtsApart: true},
		Events:   events,
		Catalog:  &home.Catalog{Argv: []string{"gemini", "--list-models", "--output-format", "json"}, JQ: catalog, Partial: true},
		Writable: []string{"${GEMINI_CLI_HOME:-~}/.gemini"},

		Interactive: home.Argv{{"gemini"}, {"--model", "{model}"}, {"{prompt}"}},
		Bypass:      home.Argv{{"-y"}},
	})
}

// unattendedPolicy withholds subagents, whose calls and tokens gemini does not report, and the
// tools that need a person.
const unattendedPolicy = `[[rule]]
toolName = ["invoke_agent", "enter_plan_mode", "ask_user"]
decision = "deny"
priority = 999
`

const readOnlyPolicy = `[[rule]]
toolName = "*"
decision = "deny"
priority = 998

[[rule]]
toolName = ["read_file", "read_many_files", "list_directory", "glob", "grep_search"]
decision = "allow"
priority = 999
`

// events finds a retry, which is written as a thought, and the model that gemini has routed the
// turn to: only the first call is booked under that name, and the rest under "auto".
// It stops for "max_tokens" when the prompt would not fit.
const events = `
	(.params.update | select(.sessionUpdate == "agent_thought_chunk") | .content.text
		| capture("^\\[Retry \\d+/\\d+\\] (?<message>[\\s\\S]*)\\. Retrying in (?<delay>\\d+s)\\.\\.\\.$")
		| {type: "retry", failure: {message, retry_after: .delay}}),
	(.result._meta.quota.model_usage[0] | values | {type: "progress", model}),
	(select(.result.stopReason == "max_tokens")
		| {type: "failure", failure: {code: "context_length_exceeded", message: "the prompt would overflow the context window"}})`

// catalog also takes the name of a model that is listed by a variant's id, since gemini runs both.
const catalog = `.[] | {id: (.id, (select(.name != .id) | .name | select(startswith("gemini-")))),
	description, context_window: .contextLimits.inputTokens, efforts: []}`
