package ask

import (
	"crypto/sha256"
	"fmt"
	"slices"
	"strings"

	"fleetkit/lib/harness"
	"fleetkit/lib/model"
	"fleetkit/lib/task"
)

const (
	cutByCrash = "Work on this was cut short."
	takeStock  = "Some of it may be done already. Look at the files first, and do not repeat a step that has taken effect."
	goOn       = "Go on with the request from where you were."
)

// cutShort tells the agent why there was no answer.
func cutShort(killedBy string, f task.Failure) string {
	switch {
	case killedBy != "":
		return fmt.Sprintf("Work on this was stopped by the %s watchdog: %s. Find a way that avoids that.", killedBy, f.Message)
	case f.Class == task.Aborted:
		return "Work on this was interrupted."
	}
	return fmt.Sprintf("Work on this was cut short by an error of the model's provider (%s).", f.Class)
}

// request says what to ask and in which conversation: the thread's, if this member can resume it.
func (at *attempt) request() harness.Request {
	s := at.seat
	if at.outgrown(s) {
		at.thread.Session, at.state.Outgrown = "", 0
	}
	req := harness.Request{
		Model: s.Model, Effort: s.Effort, Permissions: s.Permissions, Isolated: at.Isolated,
		Dir: at.Dir, Scratch: at.Scratch, Env: []string{"FLEET_HOME=" + at.Home.Dir, "FLEET_TASK=" + at.Task},
	}
	if at.budget.USD > 0 {
		req.MaxUSD = at.budget.USD - at.history.Usage.Dollars()
	}
	if at.ReadOnly || at.planning() {
		req.Permissions = model.ReadOnly
	}
	if req.Session = at.thread.Session; at.thread.Harness != s.Harness || !at.resumes(s.agent, req) {
		req.Session = ""
	}
	if at.resumed = req.Session != ""; at.resumed {
		for _, a := range at.history.Attempts {
			if a.Session == req.Session && a.Harness == s.Harness {
				req.Spent = req.Spent.Plus(a.Usage)
				req.WasReadOnly = req.WasReadOnly || a.Permissions == model.ReadOnly || a.Then != nil && a.Then.After == model.Plan
			}
		}
	} else {
		at.outputs = outputs{}
	}
	req.Prompt = at.compose()
	return req
}

func (a *Asker) resumes(h *harness.Harness, req harness.Request) bool {
	if a.Resumes == nil {
		return h.Resumes
	}
	return a.Resumes(h, req)
}

// compose writes the prompt. It tells a conversation only what that does not know yet.
func (at *attempt) compose() string {
	th := at.thread
	var cut, handover, plan string
	if th.Cut != "" {
		cut = th.Cut + " " + takeStock
	}
	if added, heard := after(at.asking(), th.Heard); at.resumed && heard {
		if th.Next == "" && added == "" {
			th.Next = goOn
		}
		return paragraphs(cut, added, th.Next)
	}
	if !at.resumed && th.Begun && at.Handover != nil {
		handover = at.Handover()
	}
	if !at.resumed && th.Plan != "" {
		plan = "This plan has been accepted:\n\n" + th.Plan
	}
	return paragraphs(handover, cut, at.asking(), plan, th.Next)
}

// asking returns the prompt as this member is given it.
func (at *attempt) asking() string { return paragraphs(at.prompt.Text, at.strongBrief()) }

// adopt makes this attempt's conversation the one that later attempts continue. That waits
// until it holds work, so that a failed probe does not cost the run its conversation.
func (at *attempt) adopt() { at.thread.Harness, at.thread.Session = at.seat.Harness, at.Session }

// presume notes that the agent may have acted, in terms that stay true after a crash.
func (at *attempt) presume() {
	at.adopt()
	at.thread.Begun, at.thread.Cut = true, cutByCrash
}

// takeUp notes that the agent has acted on all that it was told.
func (at *attempt) takeUp() {
	if !at.tookUp {
		at.presume()
		at.tookUp, at.thread.Heard, at.thread.Next = true, digest(at.asking()), ""
	}
}

func paragraphs(texts ...string) string {
	return strings.Join(slices.DeleteFunc(texts, func(text string) bool { return text == "" }), "\n\n")
}

// after returns what follows those first paragraphs of a text that have a given digest, if any have.
func after(text, heard string) (rest string, found bool) {
	sum := sha256.New()
	for more := heard != ""; more; sum.Write([]byte("\n\n")) {
		var paragraph string
		paragraph, text, more = strings.Cut(text, "\n\n")
		if sum.Write([]byte(paragraph)); fmt.Sprintf("%.8x", sum.Sum(nil)) == heard {
			return strings.TrimLeft(text, "\n"), true
		}
	}
	return "", false
}

func digest(text string) string { return fmt.Sprintf("%.8x", sha256.Sum256([]byte(text))) }
