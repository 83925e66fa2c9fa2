package harnesstest

import (
	"bytes"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/txtar"

	"fleetkit/lib/harness"
	"fleetkit/lib/harness/wire"
	"fleetkit/lib/jq"
	"fleetkit/lib/model"
	"fleetkit/tests/rig"
)

// scrub drops the vendors' prompts, facts about the machine, and repetition.
const scrub = `select((.message.role? // "") != "system")
	| select(.payload.event.type // .type // .method // "" | test("^(message_(start|update)|turn_end|subagent_progress|tool_execution_update|available_commands_update|remoteControl.*|account.*|configWarning)$") | not)
	| if .command == "get_state" then .data |= {sessionId} elif .subtype == "init" then {type, subtype, session_id, model}
	  elif .result.thread? // false then .result = {thread: {id: .result.thread.id}} elif .id == "initialize" then .result = {} else . end
	| del(.messages, .payload.event.messages, .params.thread, .tool_use_result, .modelUsage, .subagent_stats)`

// scrubACP does the same for the messages of ACP.
const scrubACP = `select(.params.update.sessionUpdate // "" | test("^(available_commands|config_option|session_info)_update$") | not)
	| if .id == "initialize" then .result |= {protocolVersion, agentCapabilities: (.agentCapabilities | {loadSession, sessionCapabilities})} else . end
	| del(.result.modes, .result.models.availableModels[]?.description, .result.configOptions[]?.description, .result.configOptions[]?.options[]?.description)
	| del(.result.configOptions[]? | select(.category != "model" and .category != "thought_level"))
	| if .params.data then .params.data |= with_entries(select(.key | test("^(model|message|error(Message|Code)|statusCode|infoType)$|Tokens$"))) else . end`

// instructions finds, in a JSON string, what a CLI has written for its model. Its first words are kept.
var instructions = wire.Lazy(`(<session_context>|Background shell started|Agent started in background)(?:[^"\\]|\\.)*`)

// Asked is the part of a request that a replay needs. The replies of an ACP agent mean nothing without it.
type Asked struct {
	Model      string  `json:"model,omitzero"`
	Effort     string  `json:"effort,omitzero"`
	Session    string  `json:"session,omitzero"`
	SessionUSD float64 `json:"session_usd,omitzero"`

	Permissions model.Permissions `json:"-"`
}

// recording is read early, as a bench empties the environment.
var recording = os.Getenv("FLEETKIT_RECORD") != ""

// Record saves the latest turn's output with the events that the test has just checked.
func (b *Bench) Record(name string, events Transcript) {
	if !recording {
		return
	}
	expression := scrub
	if b.CLI.ACP {
		expression = scrubACP
	}
	query, err := jq.Compile(expression)
	Check(b, err)
	var output []byte
	for _, line := range b.Stdout {
		kept, err := query.Filter(line)
		Check(b, err)
		for _, each := range kept {
			output = append(append(output, each...), '\n')
		}
	}
	archive := &txtar.Archive{
		Comment: []byte("Recorded from " + strings.TrimSpace(b.CLI.Name+" "+b.Harness.Verified) + " with FLEETKIT_RECORD=1.\n"),
		Files:   []txtar.File{{Name: "stdout", Data: output}, {Name: "events", Data: []byte(Normalized(events))}},
	}
	if b.CLI.ACP {
		archive.Files = append(archive.Files, txtar.File{Name: "asked", Data: wire.Encode(b.asked)})
	}
	path := filepath.Join(Recordings(b, b.CLI), name+".txtar")
	text := instructions().ReplaceAllString(string(txtar.Format(archive)), "$1")
	Write(b, path, strings.ReplaceAll(text, filepath.Dir(b.Dir), ""))
	Check(b, os.Chmod(path, 0o644))
}

// Normalized leaves out what stdout does not decide, and the order of keys, which jq changes.
func Normalized(events Transcript) string {
	events = slices.DeleteFunc(slices.Clone(events), func(e model.Event) bool {
		bareStart := e.Kind == model.Started && e.Session == ""
		return bareStart || e.Kind == model.Progress || e.Kind == model.Retry
	})
	sorted, _ := jq.Compile(".")
	for i, e := range events {
		if e.Tool == nil {
			continue
		}
		if input, err := sorted.Filter([]byte(e.Tool.Input)); err == nil {
			events[i].Tool = new(*e.Tool)
			events[i].Tool.Input = string(input[0])
		}
	}
	return events.String()
}

// Recordings returns the directory that holds a CLI's recorded output. One that is not built in has no folder of its own.
func Recordings(t testing.TB, cli rig.CLI) string {
	if !cli.BuiltIn() {
		return filepath.Join(Root(t), "lib", "harness", "testdata", cli.Name)
	}
	return filepath.Join(Root(t), "lib", "harness", cli.Name, "testdata")
}

// Replay decodes a turn's output with no process, up to the event that ends it.
func Replay(t testing.TB, h *harness.Harness, asked Asked, output []byte) (events Transcript) {
	l, err := h.Adapter.Begin(harness.Request{
		Prompt: "Begin.", Permissions: asked.Permissions,
		Model: asked.Model, Effort: asked.Effort, Session: asked.Session, SessionUSD: asked.SessionUSD,
	})
	Check(t, err)
	for line := range bytes.SplitSeq(output, []byte("\n")) {
		decoded := l.Decode(line)
		if e, ok := l.Decoder.(harness.StderrDecoder); ok {
			decoded = append(decoded, e.DecodeStderr(line)...)
		}
		for _, e := range decoded {
			events = append(events, e)
			if e.Kind == model.TurnEnd || e.Kind == model.Failed {
				return events
			}
		}
	}
	return append(events, l.Exited(0, ""))
}
