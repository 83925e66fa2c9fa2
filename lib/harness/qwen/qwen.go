// Package qwen defines Qwen Code, which is driven through ACP.
package qwen

import (
	"fleetkit/lib/harness"
	"fleetkit/lib/harness/defined"
	"fleetkit/lib/home"
)

// New returns the harness.
func New() *harness.Harness {
	return defined.Builtin("qwen", "0.24.4", home.Harness{
		// The model is set in the session, which refuses an unknown id. Given that by --model, qwen
		// would send it, with the user's key, to its maker's endpoint.
		ACP:     home.Argv{{"qwen"}, {"--acp"}, {"--approval-mode", "default"}, {"--exclude-tools", unattended}},
		ModelID: `([^|]+)\([a-z-]+\)$`, // as in "big(openai)" or "$runtime|openai|big(openai)"

		ReadOnly: home.Argv{{"--exclude-tools", writing + "," + rare}, {"--allowed-mcp-server-names", "fleetkit-none"}},
		Isolated: home.Argv{{"--safe-mode"}},

		// qwen reports no retry. The first variable has OpenAI's library within it log each one. With
		// other providers, the second has qwen write a line once a wait has lasted 30 s.
		Env: map[string]string{
			"OPENAI_LOG": "info", "QWEN_CODE_UNATTENDED_RETRY": "1",
			"QWEN_CODE_SYSTEM_DEFAULTS_PATH": "{scratch}/defaults.json",
		},
		Files:  map[string]string{"defaults.json": defaults},
		Stderr: retries,

		Usage:    home.Usage{Tokens: home.TokensFromEvents},
		Events:   events,
		Writable: []string{"${QWEN_HOME:-~/.qwen}", "${QWEN_RUNTIME_DIR}"},
	})
}

// defaults, which the user's settings override, stop the requests that qwen makes unseen beside a turn. Its
// memory would also be kept under the workspace's path, and shown to the next task with that id.
const defaults = `{"$version": 4, "ui": {"enableFollowupSuggestions": false},
	"memory": {"enableManagedAutoMemory": false, "enableManagedAutoDream": false, "enableAutoSkill": false}}`

const (
	// unattended lists the tools that need a person, leave the workspace, or work on after the turn.
	// Subagents are among the last, and no setting keeps them in the foreground.
	unattended = "agent,ask_user_question,enter_plan_mode,enter_worktree,monitor,cron_create,loop_wakeup"

	// writing includes the two tools through which all the rarer ones are reached.
	writing = "write_file,edit,notebook_edit,run_shell_command,skill,web_fetch,record_artifact,tool_search,tool_call"

	// rare lists the other tools that neither read nor search files. Without those two, qwen offers them directly.
	rare = "cron_delete,cron_list,exit_plan_mode,exit_worktree,get_goal,update_goal,list_agents,send_message,task_stop," +
		"read_mcp_resource,report_findings"
)

// events finds each call's tokens, which come on an empty chunk, and the names of tools. A command's
// output is taken without its process id, which would hide a loop. The request for messages is routine.
const events = `
	(.params.update._meta.usage | values | (.cachedReadTokens // 0) as $cached
		| {type: "usage", usage: {input: (.inputTokens - $cached), cache_read: $cached, output: .outputTokens, context: .totalTokens}}),
	(.params.update | select(.toolCallId)
		| {type: "tool_start", tool: {name: ._meta.toolName, output: ((.rawOutput | objects | select(.type == "shell_result") | "\(.output)\nexit code \(.exitCode)") // null)}}),
	(select(.method == "craft/drainMidTurnQueue") | {type: "progress"})`

const retries = `
	(select(test("^\\[log_.* - retrying, \\d+ attempts remaining$"))
		| (capture("failed with status (?<status>\\d+)") | {type: "retry", failure: {message: "HTTP \(.status)", status: (.status | tonumber)}}),
		(capture("(?<message>connection (failed|timed out))") | {type: "retry", failure: {message}})),
	(capture("^\\[qwen-code\\] (?<message>Waiting for API capacity).*retry in (?<delay>\\d+s)$")
		| {type: "retry", failure: {message, retry_after: .delay}})`
