package harness_test

import (
	"slices"
	"testing"

	"fleetkit/lib/harness"
	"fleetkit/lib/harness/harnesstest"
	"fleetkit/lib/model"
)

// TestSubagent has an agent that answers as soon as it can, as one does that expects to be woken.
func TestSubagent(t *testing.T) {
	harnesstest.WithEach(t, func(b *harnesstest.Bench) {
		if !b.CLI.Subagents {
			checkCannotDelegate(b)
			return
		}
		events := b.Run(`
			on * Your subagents have finished
			call wait_agent {}
			say Delegated.
			on * Begin.
			delegate Write the file.
			say Delegated.
			on *
			usage 5000 7
			run sleep 2
			usage 6000 8
			write `+b.Dir+`/helped.txt text
			say Helped.`, harness.Request{}, nil)
		events.Answered(b.T, "Delegated.")
		if !b.Has("helped.txt") || !b.LastRequest().Mentions("Helped.") {
			b.Error("the turn ended before the agent had heard from its subagent")
		}
		for _, effect := range []model.Effect{model.Runs, model.Edits} {
			if call := events.Ended(b.T, effect); call.Subagent == "" || call.Failed {
				b.Errorf("the subagent's call: %+v", call)
			}
		}

		// A budget must be able to stop a subagent while it works.
		edit := slices.IndexFunc(events, func(e model.Event) bool { return e.Kind == model.ToolEnd && e.Tool.Effect == model.Edits })
		if _, _, early := events[:edit].Summary(); early.Input < 5000 || early.Context > 120 {
			b.Errorf("usage by the subagent's second call: %+v", early)
		}
		others := int64(len(b.Model.Requests()) - 2)
		if _, _, spent := events.Summary(); spent.Input != 11000+100*others || spent.Output != 15+20*others {
			b.Errorf("usage: %+v, with %d other requests", spent, others)
		}
		b.Record("subagent", events)

		session, _, _ := events.Summary()
		_, _, more := b.Run("usage 50 5\nsay Still here.", harness.Request{Session: session}, nil).Summary()
		if more.Input != 50 || more.Output != 5 {
			b.Errorf("usage after resuming: %+v", more)
		}
		_, _, refused := b.Run("fail not-found", harness.Request{Session: session}, nil).Summary()
		if refused.Tokens() > 0 {
			b.Errorf("usage of a turn that was refused: %+v", refused)
		}
	})
}

// checkCannotDelegate is for a CLI that has no subagents, or from which they are withheld because a budget
// could not see their tokens. It holds even where everything is allowed.
func checkCannotDelegate(b *harnesstest.Bench) {
	events := b.Run(`
		on * Begin.
		delegate Write the file.
		say Did it alone.
		on *
		write `+b.Dir+`/helped.txt text`, harness.Request{Permissions: model.Bypass}, nil)
	events.Answered(b.T, "Did it alone.")
	for _, asked := range b.Model.Requests() {
		if !asked.Mentions("Begin.") {
			b.Fatal("a subagent asked the model")
		}
	}
}

// TestBackgroundCommand has a model that asks for the background wherever that is offered. Some CLIs tell
// their model to poll such a command, so there the turn may end while it runs, as it must for a server.
func TestBackgroundCommand(t *testing.T) {
	harnesstest.WithEach(t, func(b *harnesstest.Bench) {
		polled := slices.Contains([]string{"codex", "gemini", "qwen"}, b.CLI.Name)
		command := "sleep 2; echo built >built.txt"
		if polled {
			command = "sleep 600"
		}
		seenRunning := false
		events := b.Run("background "+command+"\nrun echo next\nsay Waiting.", harness.Request{}, func(_ harness.Conversation, e model.Event) {
			if e.Kind == model.ToolStart && !b.Has("built.txt") {
				seenRunning = true
			}
		})
		events.Answered(b.T, "Waiting.")
		if !seenRunning || b.Has("built.txt") == polled {
			b.Errorf("seen while it ran: %v; it has finished: %v", seenRunning, b.Has("built.txt"))
		}
		b.Record("background", events)
	})
}
