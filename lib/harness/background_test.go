package harness_test

import (
	"slices"
	"testing"

	"fleetkit/lib/harness"
	"fleetkit/lib/model"
)

// TestSubagent has an agent that answers as soon as it can, as one does that expects to be woken.
func TestSubagent(t *testing.T) {
	withEach(t, func(b *bench) {
		if b.cli.Name == "pi" {
			return // It has none.
		}
		events := b.run(`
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
			write `+b.dir+`/helped.txt text
			say Helped.`, harness.Request{}, nil)
		events.answered(b.T, "Delegated.")
		if !b.has("helped.txt") || !b.lastRequest().Mentions("Helped.") {
			b.Error("the turn ended before the agent had heard from its subagent")
		}
		for _, effect := range []model.Effect{model.Runs, model.Edits} {
			if call := events.ended(b.T, effect); call.Subagent == "" || call.Failed {
				b.Errorf("the subagent's call: %+v", call)
			}
		}

		// A budget must be able to stop a subagent while it works.
		edit := slices.IndexFunc(events, func(e model.Event) bool { return e.Kind == model.ToolEnd && e.Tool.Effect == model.Edits })
		if _, _, early := events[:edit].summary(); early.Input < 5000 || early.Context > 120 {
			b.Errorf("usage by the subagent's second call: %+v", early)
		}
		others := int64(len(b.model.Requests()) - 2)
		if _, _, spent := events.summary(); spent.Input != 11000+100*others || spent.Output != 15+20*others {
			b.Errorf("usage: %+v, with %d other requests", spent, others)
		}
		b.record("subagent", events)

		session, _, _ := events.summary()
		_, _, more := b.run("usage 50 5\nsay Still here.", harness.Request{Session: session}, nil).summary()
		if more.Input != 50 || more.Output != 5 {
			b.Errorf("usage after resuming: %+v", more)
		}
		_, _, refused := b.run("fail not-found", harness.Request{Session: session}, nil).summary()
		if refused.Tokens() > 0 {
			b.Errorf("usage of a turn that was refused: %+v", refused)
		}
	})
}

// TestBackgroundCommand has a model that asks for the background wherever that is offered. codex tells
// its model to poll such a command, so there the turn may end while it runs, as it must for a server.
func TestBackgroundCommand(t *testing.T) {
	withEach(t, func(b *bench) {
		polled := b.cli.Name == "codex"
		command := "sleep 2; echo built >built.txt"
		if polled {
			command = "sleep 600"
		}
		seenRunning := false
		events := b.run("background "+command+"\nrun echo next\nsay Waiting.", harness.Request{}, func(_ harness.Conversation, e model.Event) {
			if e.Kind == model.ToolStart && !b.has("built.txt") {
				seenRunning = true
			}
		})
		events.answered(b.T, "Waiting.")
		if !seenRunning || b.has("built.txt") == polled {
			b.Errorf("seen while it ran: %v; it has finished: %v", seenRunning, b.has("built.txt"))
		}
		b.record("background", events)
	})
}

func TestCodexTellsOfReasoning(t *testing.T) {
	b := named(t, "codex")
	reasoned := false
	b.run("think", harness.Request{}, func(c harness.Conversation, e model.Event) {
		if e.Reasoning {
			reasoned = true
			c.Close()
		}
	})
	if !reasoned {
		t.Error("no event said that the model was reasoning")
	}
}

func TestClaudeKeepsTheUsersLongestTimeout(t *testing.T) {
	b := named(t, "claude")
	t.Setenv("BASH_MAX_TIMEOUT_MS", "3000")
	events := b.run(`call Bash {"command": "sleep 20; echo late >late.txt", "timeout": 500000}`+"\nsay Ran.", harness.Request{}, nil)
	events.answered(t, "Ran.")
	if b.has("late.txt") {
		t.Error("a command outlived the user's limit")
	}
}
