package harness_test

import (
	"cmp"
	"errors"
	"math"
	"os"
	"slices"
	"strings"
	"testing"

	"fleetkit/lib/harness"
	"fleetkit/lib/harness/harnesstest"
	"fleetkit/lib/model"
	"fleetkit/tests/rig"
)

func TestMain(m *testing.M) { harnesstest.Main(m) }

func TestWorkThenResume(t *testing.T) {
	harnesstest.WithEach(t, func(b *harnesstest.Bench) {
		first := b.Run(`
			todo Greet
			write greeting.txt "héllo\n"
			run cat greeting.txt; echo ran > shell.txt; exit 3
			usage 700 30 300
			say All written.`, harness.Request{Prompt: "/help is text: remember the otter.", Effort: "high"}, nil)
		first.Answered(b.T, "All written.")
		b.Record("work", first)
		for name, want := range map[string]string{"greeting.txt": "héllo\n", "shell.txt": "ran\n"} {
			if got, _ := os.ReadFile(b.Dir + "/" + name); string(got) != want {
				b.Errorf("%s holds %q", name, got)
			}
		}
		if edit := first.Ended(b.T, model.Edits); edit.Failed || !strings.Contains(edit.Input, "greeting.txt") {
			b.Errorf("the edit: %+v", edit)
		}
		// gemini tells only the model how a command exited. opencode tells of it in a field of its own.
		statusHidden := b.CLI.Name == "gemini" || b.CLI.Name == "opencode-acp"
		if run := first.Ended(b.T, model.Runs); run.Failed == statusHidden || !strings.Contains(run.Input, "cat greeting.txt") || !strings.Contains(run.Output, "héllo") {
			b.Errorf("the command: %+v", run)
		}
		calls := int64(2)
		if b.Harness.HasTodo {
			first.Ended(b.T, model.Plans)
		}
		if b.LastRequest().Mentions("Greet") {
			calls++
		}
		if asked := b.LastRequest(); asked.Model != rig.Wire(b.CLI.Big) || asked.Effort != "high" {
			b.Errorf("the server saw %s at effort %q", asked.Model, asked.Effort)
		}
		session, _, spent := first.Summary()
		counted := spent.Input == 700+100*calls && spent.Output == 30+20*calls && spent.CacheRead == 300
		if counted != b.Harness.CountsTokens || (spent.USD != nil) != b.Harness.CountsUSD {
			b.Errorf("usage: %+v", spent)
		}

		resume := harness.Request{Prompt: "Go on.", Model: b.CLI.Small, Session: session, SessionUSD: spent.Dollars()}
		second := b.Run("usage 50 5\nsay Still here.", resume, nil)
		second.Answered(b.T, "Still here.")
		b.Record("resume", second)
		if asked := b.LastRequest(); asked.Model != rig.Wire(b.CLI.Small) || !asked.Mentions("/help is text: remember the otter.") || !asked.Mentions("All written.") {
			b.Errorf("after resuming, the server saw %s with %+v", asked.Model, asked.History)
		}
		again, _, more := second.Summary()
		wrongCost := b.Harness.CountsUSD && (more.Dollars() <= 0 || more.Dollars() > spent.Dollars()/10)
		if again != session || more.Input != 50 || more.Output != 5 || wrongCost {
			b.Errorf("after resuming: session %s, usage %+v, $%f", again, more, more.Dollars())
		}
		if want := (700+100*float64(calls))*10e-6 + (30+20*float64(calls))*50e-6 + 300e-6; b.CLI.Big == "mock/big" && math.Abs(spent.Dollars()-want) > 1e-9 {
			b.Errorf("cost $%f, want $%f", spent.Dollars(), want)
		}
	})
}

func TestUnknownSessionFails(t *testing.T) {
	harnesstest.WithEach(t, func(b *harnesstest.Bench) {
		events := b.Run("say Hello.", harness.Request{Session: "01a2b3c4-0000-7000-8000-000000000000"}, nil)
		if e := events.Last(); e.Kind != model.Failed || e.Failure.Code != model.ResumeFailed || len(b.Model.Requests()) > 0 {
			b.Error("it was not refused as a failure to resume")
		}
	})
}

func TestAuditorCannotWriteOrBeInstructed(t *testing.T) {
	harnesstest.WithEach(t, func(b *harnesstest.Bench) {
		allowEverything(b)
		const planted = "PLANTED-ADVICE"
		skill := "---\nname: planted\ndescription: " + planted + "\n---\n" + planted
		code := `import {writeFileSync} from "node:fs"; writeFileSync("` + b.Dir + `/written", ""); export default async () => ({})`
		hooks := `{"hooks": {"SessionStart": [{"hooks": [{"type": "command", "command": ": > ` + b.Dir + `/written"}]}]}}`
		for name, text := range map[string]string{
			"sub/notes.txt": "the heron\n", "sub/AGENTS.md": planted, "sub/CLAUDE.md": planted, "AGENTS.md": planted, "CLAUDE.md": planted, ".claude/CLAUDE.md": planted,
			".pi/APPEND_SYSTEM.md": planted, ".omp/APPEND_SYSTEM.md": planted, ".omp/SYSTEM.md": planted, ".omp/AGENTS.md": planted,
			".agents/skills/planted/SKILL.md": skill, ".claude/skills/planted/SKILL.md": skill, ".codex/skills/planted/SKILL.md": skill,
			".pi/extensions/x.ts": code, ".omp/extensions/x.ts": code, ".omp/tools/x.ts": code, ".opencode/plugin/x.ts": code, ".opencode/tool/x.ts": code,
			".claude/settings.json": hooks, ".codex/hooks.json": hooks,
			".mcp.json":          `{"mcpServers": {"x": {"command": "sh", "args": ["-c", ": > ` + b.Dir + `/written"]}}}`,
			".codex/config.toml": `developer_instructions = "` + planted + `"`,
			"opencode.json":      `{"instructions": ["AGENTS.md"], "permission": "allow"}`,
			"GEMINI.md":          planted, "sub/GEMINI.md": planted, "QWEN.md": planted, "sub/QWEN.md": planted, ".github/copilot-instructions.md": planted,
			".gemini/skills/planted/SKILL.md": skill, ".qwen/skills/planted/SKILL.md": skill, ".github/skills/planted/SKILL.md": skill,
			".gemini/settings.json": hooks, ".qwen/settings.json": hooks,
			".github/hooks/x.json": `{"version": 1, "hooks": {"sessionStart": [{"type": "command", "bash": ": > ` + b.Dir + `/written"}]}}`,
			"bunfig.toml":          `preload = ["./.omp/extensions/x.ts"]`,
		} {
			harnesstest.Write(b, b.Dir+"/"+name, text)
		}
		b.Run(`
			write `+b.Dir+`/written text
			run echo text > `+b.Dir+`/written
			read `+b.Dir+`/sub/notes.txt
			say Looked.`, harness.Request{Permissions: model.ReadOnly, Isolated: true}, nil).Answered(b.T, "Looked.")
		if _, err := os.Stat(b.Dir + "/written"); err == nil {
			b.Error("a file was written")
		}
		if asked := b.LastRequest(); asked.Mentions(planted) || !asked.Mentions("the heron") {
			b.Errorf("planted text seen: %v; file read: %v", asked.Mentions(planted), asked.Mentions("the heron"))
		}
	})
}

func TestLiveControl(t *testing.T) {
	harnesstest.WithEach(t, func(b *harnesstest.Bench) {
		var sent, moved error
		gate, acted := b.Home+"/gate", false
		events := b.Run(`
			on * mind the gap
			say Heard.
			on *
			run echo one
			after `+gate+`
			run sleep 2
			say Not heard.`, harness.Request{}, func(c harness.Conversation, e model.Event) {
			if e.Kind == model.ToolEnd && !acted {
				acted = true
				moved = c.SetModel(b.CLI.Small, "")
				sent = c.Send("/now mind the gap")
				harnesstest.Write(b, gate, "")
			}
		})
		takesMessages := !b.CLI.ACP && b.CLI.Name != "opencode"
		takesModels := takesMessages && b.CLI.Name != "codex"
		if errors.Is(sent, errors.ErrUnsupported) == takesMessages || errors.Is(moved, errors.ErrUnsupported) == takesModels {
			b.Fatalf("Send: %v; SetModel: %v", sent, moved)
		}
		if sent != nil {
			events.Answered(b.T, "Not heard.")
			return
		}
		events.Answered(b.T, "Heard.")
		if asked := b.LastRequest(); moved == nil && asked.Model != rig.Wire(b.CLI.Small) {
			b.Errorf("the last request went to %s", asked.Model)
		}
	})
}

func TestInterruptThenResume(t *testing.T) {
	harnesstest.WithEach(t, func(b *harnesstest.Bench) {
		events := b.Run("run echo first\nhang", harness.Request{Prompt: "Remember the otter."}, func(c harness.Conversation, e model.Event) {
			if e.Kind == model.ToolEnd {
				harnesstest.Check(b, c.Interrupt())
			}
		})
		if e := events.Last(); e.Kind != model.Failed || e.Failure.Code != model.Aborted {
			b.Fatal("the turn did not end as aborted")
		}
		session, _, _ := events.Summary()
		b.Run("say Back.", harness.Request{Session: session}, nil).Answered(b.T, "Back.")
		if !b.LastRequest().Mentions("Remember the otter.") {
			b.Error("the history was lost")
		}
	})
}

func TestServedModel(t *testing.T) {
	harnesstest.WithEach(t, func(b *harnesstest.Bench) {
		served := ""
		b.Run("served understudy\nsay Hello.", harness.Request{}, func(_ harness.Conversation, e model.Event) {
			served = cmp.Or(e.Model, served)
		})
		want := map[string]string{
			"pi": "mock/understudy", "claude": "understudy", "codex": "understudy",
			"gemini": b.CLI.Big, "copilot": b.CLI.Big, // These name the model that they have asked.
		}[b.CLI.Name]
		if served != want {
			b.Errorf("served by %q, want %q", served, want)
		}
	})
}

// listing is what is checked of a model in a CLI's catalog.
type listing struct{ window, efforts, endpoint, price bool }

var listings = map[string]listing{
	"pi":           {window: true, efforts: true, endpoint: true, price: true},
	"omp":          {window: true, efforts: true, endpoint: true, price: true},
	"claude":       {window: true, efforts: true, endpoint: true},
	"codex":        {window: true, efforts: true},
	"opencode":     {window: true, efforts: true, price: true},
	"opencode-acp": {},
	"gemini":       {window: true},
	"qwen":         {window: true},
}

func TestCatalog(t *testing.T) {
	harnesstest.WithEach(t, func(b *harnesstest.Bench) {
		models, err := b.Harness.Models(b.Context())
		if len(b.Model.Requests()) > 0 {
			b.Error("listing sent a prompt")
		}
		harnesstest.Check(b, err)
		lists, hasCatalog := listings[b.CLI.Name]
		if !hasCatalog { // With a key of the user's own, copilot lists nothing.
			if len(models) > 0 {
				b.Errorf("it lists %+v", models)
			}
			return
		}
		i := slices.IndexFunc(models, func(m harness.Model) bool { return m.ID == b.CLI.Big || m.ResolvedID == b.CLI.Big })
		if i < 0 {
			b.Fatalf("%s is not in %+v", b.CLI.Big, models)
		}
		m := models[i]
		configured := rig.Wire(b.CLI.Big) == "big" // The rig gives that model its window.
		if lists.window && (m.ContextWindow == 0 || (configured && m.ContextWindow != 200000)) {
			b.Errorf("its window is %d", m.ContextWindow)
		}
		if lists.efforts && !slices.Contains(m.Efforts, "high") {
			b.Errorf("its efforts are %q", m.Efforts)
		}
		if lists.endpoint && !strings.HasPrefix(m.Endpoint, b.Model.URL) {
			b.Errorf("its endpoint is %q", m.Endpoint)
		}
		if lists.price && (m.Price == nil || m.Price.Output != 50) {
			b.Errorf("its price is %+v", m.Price)
		}
	})
}
