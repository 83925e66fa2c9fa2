package ask

import (
	"slices"
	"testing"

	"fleetkit/lib/harness"
	"fleetkit/lib/ledger"
	"fleetkit/lib/model"
	"fleetkit/lib/task"
)

func TestTurnsContinueOneConversation(t *testing.T) {
	r := newRig(t, "", "one:a")
	r.play("a", session("s"), tokens(10), done("ok"))
	r.answers("BRIEF", "a")
	r.told(0, "", "!HANDOVER")
	r.answers("MORE", "a")
	if req := r.asked[0]; req.Prompt != "MORE" || req.Session != "s" {
		t.Errorf("asked %+v", req)
	}
	h, lines := r.journal.history, r.ledger(ledger.Attempt)
	if len(h.Attempts) != 1 || h.Attempts[0].Turns != 2 || h.Usage.Output != 20 || len(lines) != 2 || lines[1].Usage.Output != 10 {
		t.Errorf("the history is %+v and the ledger %+v", h, lines)
	}
	_, err := r.asker().Turn(t.Context(), Prompt{Text: "NEXT", Purpose: task.Rework, Fresh: true})
	check(t, err)
	r.told(1, "", "HANDOVER", "NEXT")
}

func TestAuditorHasItsOwnConversation(t *testing.T) {
	r := newRig(t, "", "one:a")
	r.play("a", session("work"), done("ok"))
	r.play("a", failure("boom"))
	r.play("a", session("audit"), tool("", "first"), done("ok"))
	r.play("a", tool("", "second"), done("ok"))
	r.answers("BRIEF", "a")

	auditor, prompt := r.asker(), Prompt{Text: "JUDGE", Purpose: task.Auditing}
	auditor.Isolated, auditor.ReadOnly = true, true
	auditor.Handover = nil
	_, err := auditor.Turn(t.Context(), prompt)
	check(t, err)
	reply, err := auditor.Turn(t.Context(), prompt)
	check(t, err)
	r.told(2, "")
	r.told(3, "audit")
	if !slices.Equal(reply.ToolOutputs, []string{"first", "second"}) || r.asked[3].Permissions != model.ReadOnly {
		t.Errorf("got %+v after %+v", reply, r.asked[3])
	}
	r.answers("MORE", "a")
	r.told(0, "work")
}

func TestTurnIsNotReplayedOnceAToolHasRun(t *testing.T) {
	r := newRig(t, "", "one:a", "one:b", "two:c")
	r.play("a", session("s"), tool(model.Edits, "x"), failure(noModel))
	r.play("b", failure(noModel))
	r.answers("BRIEF", "a", "b", "c")
	r.told(1, "s", takeStock, "!BRIEF", "!HANDOVER")
	r.told(2, "", takeStock, "BRIEF", "HANDOVER")

	r = newRig(t, "", "one:a", "two:b")
	r.play("a", session("s"), failure(noModel))
	r.answers("BRIEF", "a", "b")
	r.told(1, "", "BRIEF", "!"+takeStock, "!HANDOVER")
}

func TestFailedResumeBlamesNoModel(t *testing.T) {
	r := newRig(t, "", "one:a", "one:b")
	r.play("a", session("s"), tool(model.Edits, "x"), failure(noModel))
	r.play("b", model.Event{Kind: model.Failed, Failure: &model.Failure{Message: badKey, Code: model.ResumeFailed}})
	r.play("b", done("ok"))
	r.answers("BRIEF", "a", "b", "b")
	r.told(2, "", "HANDOVER")
	r.sibling().answers("BRIEF", "b")
}

func TestFailedProbeKeepsTheConversation(t *testing.T) {
	r := newRig(t, "", "one:a", "two:b")
	r.play("a", session("dead"), failure(noModel))
	r.play("b", session("s"), done("ok"))
	r.answers("BRIEF", "a", "b")
	r.clearCooldowns()
	r.answers("MORE", "a", "b")
	r.told(1, "s", "MORE", "!HANDOVER")
}

func TestCrashIsBookedAndResumed(t *testing.T) {
	r := newRig(t, "", "one:a")
	spent := model.Usage{Output: 7}
	r.journal.history = task.History{
		Thread:   task.Thread{Harness: "one", Session: "s"},
		Attempts: []task.Attempt{{Purpose: task.Work, Member: r.chain[0], Session: "s", Usage: spent, Unbooked: spent}},
	}
	r.answers("BRIEF", "a")
	r.told(0, "s", takeStock, "BRIEF")
	if h := r.journal.history; h.Attempts[0].Failure.Class != task.Aborted || r.ledger(ledger.Attempt)[0].Usage.Output != 7 {
		t.Errorf("the history is %+v", h)
	}
}

func thenRig(t *testing.T, after model.Trigger, cheapHarness string) *rig {
	r := newRig(t, "", "one:strong")
	r.chain[0].Then = &model.Member{Harness: cheapHarness, Model: "cheap", After: after}
	return r
}

func TestFirstEdit(t *testing.T) {
	r := thenRig(t, model.FirstEdit, "one")
	failedEdit := tool(model.Edits, "no such file")
	failedEdit.Tool.Failed = true
	r.play("strong", session("s"), tool(model.Runs, "x"), failedEdit, done("1. a plan"))
	r.play("strong", tool(model.Edits, "written"))
	r.answers("BRIEF", "strong", "strong", "cheap")
	r.told(0, "", "BRIEF", "5 to 9")
	r.told(1, "s", nudge, "!BRIEF")
	r.told(2, "s", reminder, "!BRIEF", "!"+takeStock)
	r.journal.history.Forgive()
	r.answers("MORE", "cheap")
	if len(r.ledger(ledger.Fallback)) > 0 {
		t.Error("the move was booked as a fallback")
	}

	r = thenRig(t, model.FirstEdit, "one")
	r.answers("BRIEF", "strong", "strong") // told to go on only once
}

func TestFirstEditComesAfterTheTodoList(t *testing.T) {
	for want, first := range map[bool]model.Effect{true: model.Plans, false: model.Runs} {
		r := thenRig(t, model.FirstEdit, "one")
		r.adjust = func(a *Asker) {
			a.Open = func(h *harness.Harness, req harness.Request) (harness.Conversation, error) {
				h.HasTodo = true
				return r.open(h, req)
			}
		}
		r.play("strong", tool(first, "x"), tool(model.Edits, "written"), done("ok"))
		if reply, err := r.turn("BRIEF"); err != nil || (reply.By.Model == "cheap") != want {
			t.Errorf("after a %s tool: %+v, %v", first, reply, err)
		}
	}
}

func TestPlan(t *testing.T) {
	r := thenRig(t, model.Plan, "two")
	r.play("strong", session("s"), done("THE PLAN"))
	r.answers("BRIEF", "strong", "cheap")
	r.told(1, "", "BRIEF", "THE PLAN", accepted, "!"+planOnly)
	if r.asked[0].Permissions != model.ReadOnly || r.asked[1].Permissions == model.ReadOnly {
		t.Errorf("asked %+v", r.asked)
	}

	r = thenRig(t, model.Plan, "one")
	r.play("strong", done("Question: which database?"))
	r.answers("BRIEF", "strong")
}

// watchedJournal shows the history to a test after each write.
type watchedJournal struct {
	*memory
	written func(task.History)
}

func (j watchedJournal) Update(change func(*task.History)) error {
	defer func() { j.written(j.history) }()
	return j.memory.Update(change)
}

func TestAnswerIsStoredByTheWriteThatClosesTheAttempt(t *testing.T) {
	r := thenRig(t, model.Plan, "one")
	r.play("strong", session("s"), done("only a plan"))
	r.play("cheap", tool(model.Edits, "written"), done("first"))
	r.play("cheap", failure("boom"))
	worker := r.asker()
	worker.Journal = watchedJournal{&r.journal, func(h task.History) {
		answered := false
		if n := len(h.Attempts); n == 2 {
			answered = !h.Attempts[n-1].Ended.IsZero()
		}
		if stored := h.Thread.Answer != nil; stored != answered {
			t.Errorf("a write left the answer %+v beside the attempts %+v", h.Thread.Answer, h.Attempts)
		}
	}}
	_, err := worker.Turn(t.Context(), Prompt{Text: "BRIEF", Purpose: task.Rework})
	check(t, err)
	want := task.Answer{Purpose: task.Rework, Text: "first"}
	if got := r.journal.history.Thread.Answer; got == nil || *got != want {
		t.Fatalf("stored %+v, want %+v", got, want)
	}

	r.fails("no-model", "cheap", "cheap") // in the old conversation, and in a new one
	if got := r.journal.history.Thread.Answer; got != nil {
		t.Errorf("a new turn left the old answer %+v", got)
	}
}

func TestOnlyTheWorkerStoresAnAnswer(t *testing.T) {
	r := newRig(t, "", "one:a")
	asker := r.asker()
	_, err := asker.Turn(t.Context(), Prompt{Text: "BRIEF", Purpose: task.Work})
	check(t, err)
	r.journal.history.Thread.Answer = nil // as the supervisor does when it has committed the work
	for _, purpose := range []task.Purpose{task.Design, task.Auditing, task.Judge} {
		_, err := asker.Turn(t.Context(), Prompt{Text: "MORE", Purpose: purpose})
		check(t, err)
		if got := r.journal.history.Thread.Answer; got != nil {
			t.Errorf("a turn of %s stored %+v", purpose, got)
		}
	}
}
