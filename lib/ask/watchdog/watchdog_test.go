package watchdog

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"fleetkit/lib/home"
	"fleetkit/lib/jsonx"
	"fleetkit/lib/model"
)

// A story's steps are events, spans of time, and these.
type (
	shellEdit struct{}      // the worktree changes with no event
	asleep    time.Duration // the supervisor's timer fires this late
)

type story []any

func times(n int, step func(i int) story) (s story) {
	for i := range n {
		s = append(s, step(i)...)
	}
	return s
}

func say(format string, args ...any) model.Event {
	return model.Event{Kind: model.Text, Text: fmt.Sprintf(format, args...)}
}

func start(command string) model.Event {
	return model.Event{Kind: model.ToolStart, Tool: &model.Tool{ID: command, Name: "shell", Input: command}}
}

func end(command, output string, failed bool) model.Event {
	return model.Event{Kind: model.ToolEnd, Tool: &model.Tool{ID: command, Name: "shell", Input: command, Output: output, Failed: failed}}
}

func by(subagent any, e model.Event) model.Event {
	e.Tool.Subagent = fmt.Sprint("subagent ", subagent)
	return e
}

func with(effect model.Effect, input string) model.Event {
	return model.Event{Kind: model.ToolEnd, Tool: &model.Tool{Name: "tool", Effect: effect, Input: input, Output: "ok"}}
}

// tell plays a story as a supervisor would, and returns the first cause.
func tell(w Watchdog, s story, endpointUp bool) Cause {
	changed := false
	w.Changed = func() (was bool) { was, changed = changed, false; return was }
	for _, step := range s {
		var k *Kill
		switch step := step.(type) {
		case shellEdit:
			changed = true
		case model.Event:
			k = w.See(step)
		case asleep:
			w.Pass(time.Duration(step))
			k, _ = w.Check()
		case time.Duration:
			for step > 0 && k == nil {
				var ping bool
				span := min(step, w.Due())
				w.Pass(span)
				step -= span
				k, ping = w.Check()
				if ping && !endpointUp {
					k = w.EndpointDown()
				}
			}
		}
		if k != nil {
			return k.By
		}
	}
	return ""
}

func TestWatchdogs(t *testing.T) {
	const m = time.Minute
	test, idle := end("make test", "FAIL", true), model.Event{Kind: model.Idle}
	reasoning := model.Event{Kind: model.Progress, Reasoning: true}
	read := func(i int) story { return story{end(fmt.Sprint("cat ", i), fmt.Sprint(i), false)} }
	big := func(i int) story { return story{end("cat", fmt.Sprint(i)+strings.Repeat("x", 3000), false)} }
	var (
		known  = func(w *Watchdog) { w.Endpoint = true }
		narrow = func(w *Watchdog) { w.Window = 1000 }
		capped = func(w *Watchdog) { w.TimeLeft = 12 * m }
		exempt = func(w *Watchdog) { w.Limits.Exempt = jsonx.List[string]{"bazel"} }
		off    = func(w *Watchdog) { *w = Watchdog{Window: 1, Endpoint: true} }
	)
	for name, c := range map[string]struct {
		want   Cause
		adjust func(*Watchdog)
		story  story
	}{
		"silence":            {StreamStall, nil, story{say("hello"), 10 * m}},
		"silence after tool": {StreamStall, nil, story{start("ls"), end("ls", "", false), 10 * m}},
		"spinner":            {StreamStall, nil, times(12, func(i int) story { return story{say("%c thinking (%ds)", `|/-\`[i%4], i), m} })},
		"endless retries":    {StreamStall, nil, times(10, func(int) story { return story{model.Event{Kind: model.Retry}, m} })},
		"slow talk":          {"", nil, times(12, func(i int) story { return story{say("step %d", i), 9 * m} })},
		"slow stream":        {"", nil, times(12, func(int) story { return story{model.Event{Kind: model.Progress}, 9 * m} })},
		"long build":         {"", known, story{start("make"), 14 * m, end("make", "", false)}},
		"laptop sleep":       {"", capped, story{9 * m, asleep(2 * time.Hour), say("awake")}},

		"hung command":  {CommandTimeout, exempt, story{start("bazel test"), start("make"), 8 * m, say("still"), 7 * m}},
		"exempt":        {"", exempt, story{start("bazel test"), 10 * time.Hour}},
		"many commands": {"", nil, story{start("a"), 14 * m, start("b"), end("a", "1", false), 14 * m}},

		"busy subagent": {"", nil, append(story{start("delegate")}, times(9, func(i int) story {
			return story{by(1, start(fmt.Sprint(i))), 14 * m, by(1, end(fmt.Sprint(i), fmt.Sprint(i), false)), 14 * m}
		})...)},
		"hung subagent":   {CommandTimeout, nil, story{start("delegate"), by(1, start("make")), 15 * m}},
		"exempt subagent": {"", exempt, story{start("delegate"), by(1, start("bazel test")), 10 * time.Hour}},
		"server": {"", nil, append(story{start("serve")}, times(9, func(i int) story {
			return story{start(fmt.Sprint(i)), end(fmt.Sprint(i), fmt.Sprint(i), false), 14 * m}
		})...)},
		"polled command": {CommandTimeout, nil, append(story{start("make")}, times(15, func(int) story { return story{model.Event{Kind: model.Used}, m} })...)},
		"chatty command": {CommandTimeout, nil, append(story{start("yes")}, times(15, func(int) story { return story{model.Event{Kind: model.Progress}, m} })...)},

		"reasoning":         {"", nil, story{reasoning, 29 * m}},
		"endless reasoning": {StreamStall, nil, story{reasoning, 30 * m}},
		"after reasoning":   {StreamStall, nil, story{reasoning, say("so"), 10 * m}},

		"subagents read the same": {"", nil, times(12, func(i int) story { return story{by(i, end("cat README", "text", false))} })},
		"subagents read much":     {"", narrow, times(30, func(i int) story { return story{by(1, big(i)[0].(model.Event))} })},
		"subagent in a loop":      {Loop, nil, times(5, func(int) story { return story{by(1, end("make", "FAIL", true))} })},

		"dead backend": {BackendDead, known, story{3 * m}},
		"no endpoint":  {"", nil, story{9 * m}},

		"loop":            {Loop, nil, times(5, func(i int) story { return append(read(i), test) })},
		"rare repeats":    {"", nil, times(9, func(i int) story { return append(times(5, func(j int) story { return read(5*i + j) }), test) })},
		"edit and test":   {"", nil, times(30, func(i int) story { return story{with(model.Edits, fmt.Sprint(i)), test} })},
		"sed and test":    {"", nil, times(30, func(int) story { return story{shellEdit{}, end("sed", "", false), test} })},
		"the same edit":   {Loop, nil, times(6, func(int) story { return story{with(model.Edits, "x")} })},
		"edit, then loop": {Loop, nil, append(story{shellEdit{}}, times(10, func(int) story { return story{test} })...)},

		"failures":     {NoProgress, nil, times(8, func(i int) story { return story{end(fmt.Sprint(i), fmt.Sprint(i), true)} })},
		"old news":     {NoProgress, nil, times(9, func(i int) story { return story{end(fmt.Sprint(i), "the same", false)} })},
		"some failure": {"", nil, times(9, func(i int) story { return append(read(i), end(fmt.Sprint(i), "no", true)) })},
		"quiet tools": {"", nil, times(12, func(i int) story {
			return story{end(fmt.Sprint("mkdir ", i), "", false), with(model.Plans, fmt.Sprint(i))}
		})},

		"churn":          {ContextChurn, narrow, times(3, big)},
		"read and edit":  {"", narrow, times(30, func(i int) story { return append(big(i), shellEdit{}) })},
		"unknown window": {"", nil, times(30, big)},

		"time":        {Budget, capped, story{9 * m, say("more"), 3 * m}},
		"idle":        {"", capped, story{9 * m, idle, model.Event{Kind: model.Notice}, 10 * time.Hour, say("more"), 2 * m}},
		"blocked":     {"", capped, story{start("rm"), model.Event{Kind: model.Blocked}, 10 * time.Hour}},
		"after idle":  {StreamStall, nil, story{idle, time.Hour, say("more"), 10 * m}},
		"all are off": {"", off, slices.Concat(story{time.Hour, start("make"), time.Hour}, times(30, func(int) story { return story{test} }))},
	} {
		w := Watchdog{Limits: home.Defaults().Watchdogs}
		if c.adjust != nil {
			c.adjust(&w)
		}
		if got := tell(w, c.story, false); got != c.want {
			t.Errorf("%s: killed by %q, want %q", name, got, c.want)
		}
	}
}

func TestBackendThatAnswersIsLeftAlone(t *testing.T) {
	w := Watchdog{Limits: home.Defaults().Watchdogs, Endpoint: true}
	if got := tell(w, story{9 * time.Minute}, true); got != "" {
		t.Errorf("killed by %s", got)
	}
	w.Pass(w.Due())
	_, ping := w.Check()
	w.See(say("here"))
	if k := w.EndpointDown(); !ping || k != nil {
		t.Errorf("an agent that spoke during the ping: %v, %+v", ping, k)
	}
}

func TestOverspent(t *testing.T) {
	u := model.Usage{Input: 60, CacheRead: 40, USD: new(2.0)}
	for b, want := range map[home.Budget]bool{{}: false, {Tokens: 100, USD: 2}: false, {Tokens: 99}: true, {USD: 1.99}: true} {
		if got := Overspent(b, u) != nil; got != want {
			t.Errorf("%+v: overspent is %v", b, got)
		}
	}
}
