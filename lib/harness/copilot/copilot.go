// Package copilot defines GitHub's Copilot CLI, which is driven through ACP.
package copilot

import (
	"fleetkit/lib/harness"
	"fleetkit/lib/harness/defined"
	"fleetkit/lib/home"
)

// New returns the harness.
func New() *harness.Harness {
	return defined.Builtin("copilot", "1.0.102", home.Harness{
		ACP:      home.Argv{{"copilot"}, {"--acp"}, {"--no-ask-user"}, {"--model", "{model}"}, {"--reasoning-effort", "{effort}"}},
		ReadOnly: home.Argv{{"--available-tools", "view", "grep", "rg", "glob"}},

		// In plain ACP, copilot retries in silence and gives an error as its answer. Its own events tell the truth.
		Capabilities: []byte(subscription),
		Events:       events,

		Usage:    home.Usage{Tokens: home.TokensInTotal},
		Writable: []string{"${COPILOT_HOME:-~/.copilot}"},
	})
}

const subscription = `{"_meta": {"github.com/copilot": {"events":
	["assistant.usage", "model.call_failure", "session.error", "session.warning", "session.info"]}}}`

// events leaves a subagent's errors to the agent. Each error, warning and note is repeated as a
// chunk of the answer, which the driver drops once it has the text from here. A command's output is
// taken without the number of its shell, which would hide a loop.
const events = `.params | (.agentId == null) as $own | .type as $type
	| (.data | values
		| if $type == "assistant.usage" then (.cacheReadTokens // 0) as $read | (.cacheWriteTokens // 0) as $write
			| {type: "usage", usage: {input: ((.inputTokens // 0) - $read - $write), cache_read: $read, cache_write: $write, output: .outputTokens}}
			* if $own then {model, usage: {context: (.inputTokens + .outputTokens)}} else {} end
		elif $type == "model.call_failure" then select($own)
			| {type: "retry", failure: {message: .errorMessage, status: .statusCode}}
		elif $type == "session.error" and $own then {type: "failure", failure: {message, status: .statusCode, code: .errorCode}}
		else {type: (if .infoType == "file_created" then "progress" else "notice" end), text: .message} end),
	(.update | select(.toolCallId) | (first(.rawOutput | objects | .contents[]? | select(.type == "shell_exit")) // null) as $exit
		| {type: "tool_start", tool: {subagent: ._meta["github.com/copilot"].agentId, failed: (($exit.exitCode // 0) != 0),
			output: (if $exit then .rawOutput.content | sub("<shellId: \\S+ "; "<") else null end)}})`
