package harness_test

import (
	"bytes"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/txtar"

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

// recording is read early, as a bench empties the environment.
var recording = os.Getenv("FLEETKIT_RECORD") != ""

// record saves the latest turn's output with the events that the test has just checked.
func (b *bench) record(name string, events transcript) {
	if !recording {
		return
	}
	query, err := jq.Compile(scrub)
	check(b, err)
	var output []byte
	for _, line := range b.stdout {
		kept, err := query.Filter(line)
		check(b, err)
		for _, each := range kept {
			output = append(append(output, each...), '\n')
		}
	}
	archive := txtar.Format(&txtar.Archive{
		Comment: []byte("Recorded from " + b.cli.Name + " " + b.harness.Verified + " with FLEETKIT_RECORD=1.\n"),
		Files:   []txtar.File{{Name: "stdout", Data: output}, {Name: "events", Data: []byte(normalized(events))}},
	})
	write(b, "testdata/"+b.cli.Name+"/"+name+".txtar", strings.ReplaceAll(string(archive), filepath.Dir(b.dir), ""))
	check(b, os.Chmod("testdata/"+b.cli.Name+"/"+name+".txtar", 0o644))
}

// normalized leaves out what stdout does not decide, and the order of keys, which jq changes.
func normalized(events transcript) string {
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

func recordings(t testing.TB, each func(cli, name string, stdout []byte, events string)) {
	for _, cli := range rig.CLIs {
		files, _ := filepath.Glob("testdata/" + cli.Name + "/*.txtar")
		if len(files) == 0 {
			t.Errorf("%s has no recordings", cli.Name)
		}
		for _, file := range files {
			archive, err := txtar.ParseFile(file)
			check(t, err)
			each(cli.Name, file, archive.Files[0].Data, string(archive.Files[1].Data))
		}
	}
}

func TestReplay(t *testing.T) {
	recordings(t, func(cli, name string, stdout []byte, want string) {
		if got := normalized(load(t, "{}", cli).Replay(bytes.Split(stdout, []byte("\n")))); got != want {
			t.Errorf("%s gives\n%swant\n%s", name, got, want)
		}
	})
}

func FuzzDecoders(f *testing.F) {
	recordings(f, func(_, _ string, stdout []byte, _ string) { f.Add(stdout) })
	set, err := loadSet(f, "{}")
	check(f, err)
	f.Fuzz(func(t *testing.T, stdout []byte) {
		for _, h := range set {
			if h.Verified == "" {
				continue
			}
			for _, e := range h.Replay(bytes.Split(stdout, []byte("\n"))) {
				if (e.Tool != nil) != (e.Kind == model.ToolStart || e.Kind == model.ToolEnd) || (e.Usage != nil) != (e.Kind == model.Used) ||
					(e.Failure != nil) != (e.Kind == model.Failed || e.Kind == model.Retry) {
					t.Errorf("%s gave a malformed event: %+v", h.Name, e)
				}
			}
		}
	})
}
