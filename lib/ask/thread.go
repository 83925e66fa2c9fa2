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
	cutByCrash     = "Work on this was cut short."
	cutByInterrupt = "Work on this was interrupted."
	takeStock      = "Some of it may be done already. Look at the files first, and do not repeat a step that has taken effect."
	goOn           = "Go on with the request from where you were."
)

// cutShort tells the agent why there was no answer.
func cutShort(killedBy string, f task.Failure) string {
	switch {
	case killedBy != "":
		return fmt.Sprintf("Work on this was stopped by the %s watchdog: %s. Find a way that avoids that.", killedBy, f.Message)
	case f.Class == task.Aborted:
		return cutByInterrupt
	}
	return fmt.Sprintf("Work on this was cut short by an error of the model's provider (%s).", f.Class)
}

// request says what to ask and in which conversation: the thread's, if this member can resume it.
func (at *attempt) request() harness.Request {
	c := at.member
	if at.outgrown(c) {
		at.thread.Session, at.state.Outgrown = "", 0
	}
	req := harness.Request{
		Model: c.Model, Effort: c.Effort, Permissions: c.Permissions, Isolated: at.Isolated,
		Dir: at.Dir, Repo: at.Repo, Scratch: at.Scratch, Policy: at.Policy,
		Env: []string{"FLEET_HOME=" + at.Home.Dir, "FLEET_TASK=" + at.Task},
	}
	if at.budget.USD > 0 {
		req.MaxUSD = at.budget.USD - at.history.Usage.Dollars()
	}
	if at.ReadOnly || at.planning() {
		req.Permissions = model.ReadOnly
	}
	req.Session = at.thread.Session
	if at.thread.Harness != c.Harness || !at.resumes(c.agent, req) || !at.carry(req.Session) {
		req.Session = ""
	}
	at.resumed = req.Session != ""
	if at.resumed {
		req.WasReadOnly = at.wasReadOnly(req.Session)
		req.SessionUSD = at.spentIn(req.Session)
	} else {
		at.outputs = outputs{}
	}
	req.Prompt = at.compose()
	return req
}

// changesAccount reports whether the conversation may be with another account of this member's harness.
// A thread that began with no pin names no account.
func (at *attempt) changesAccount() bool {
	agent := at.member.agent
	if at.thread.Harness != at.member.Harness || at.thread.Account == agent.Account {
		return false
	}
	return at.thread.Account != "" || len(agent.Accounts()) > 1
}

// carry sees to it that this member's account has a session, and reports whether it does.
func (at *attempt) carry(session string) bool {
	if session == "" || !at.changesAccount() {
		return true
	}
	err := at.member.agent.Carry(session, at.thread.Account)
	if err != nil {
		text := fmt.Sprintf("%s starts a new conversation, as the old one could not be carried over: %v", at.member.name(), err)
		at.Journal.Log(at.latest, model.Event{Kind: model.Notice, Text: text})
	}
	return err == nil
}

// wasReadOnly reports whether an earlier attempt in a session was read-only.
func (at *attempt) wasReadOnly(session string) bool {
	for _, a := range at.history.Attempts {
		if a.Session != session || a.Harness != at.member.Harness {
			continue
		}
		planned := a.Then != nil && a.Then.After == model.Plan
		if planned || a.Permissions == model.ReadOnly {
			return true
		}
	}
	return false
}

// spentIn returns what the earlier attempts in a session have cost.
func (at *attempt) spentIn(session string) (usd float64) {
	for _, a := range at.history.Attempts {
		if a.Session == session && a.Harness == at.member.Harness {
			usd += a.Usage.Dollars()
		}
	}
	return usd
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
	if added, heard := unheardPart(at.fullPrompt(), th.Heard); at.resumed && heard {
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
	return paragraphs(handover, cut, at.fullPrompt(), plan, th.Next)
}

// fullPrompt returns the prompt as this member is given it.
func (at *attempt) fullPrompt() string { return paragraphs(at.prompt.Text, at.planningInstruction()) }

// adopt makes this attempt's conversation the one that later attempts continue. That waits
// until it holds work, so that a failed probe does not cost the run its conversation.
func (at *attempt) adopt() {
	at.thread.Harness = at.member.Harness
	at.thread.Account = at.member.agent.Account
	at.thread.Session = at.Session
}

// presumeWork notes that the agent may have acted, in terms that stay true after a crash.
func (at *attempt) presumeWork() {
	at.adopt()
	at.thread.Begun, at.thread.Cut = true, cutByCrash
}

// takeUp notes that the agent has acted on all that it was told.
func (at *attempt) takeUp() {
	if at.tookUp {
		return
	}
	at.tookUp = true
	at.presumeWork()
	at.thread.Heard = digest(at.fullPrompt())
	at.thread.Next = ""
}

func paragraphs(texts ...string) string {
	return strings.Join(slices.DeleteFunc(texts, func(text string) bool { return text == "" }), "\n\n")
}

// unheardPart returns what a prompt has gained since the agent heard it. It looks for the first
// paragraphs whose digest is heard, and returns the rest.
func unheardPart(prompt, heard string) (rest string, found bool) {
	if heard == "" {
		return "", false
	}
	sum := sha256.New()
	for {
		paragraph, rest, more := strings.Cut(prompt, "\n\n")
		sum.Write([]byte(paragraph))
		if fmt.Sprintf("%.8x", sum.Sum(nil)) == heard {
			return strings.TrimLeft(rest, "\n"), true
		}
		if !more {
			return "", false
		}
		sum.Write([]byte("\n\n"))
		prompt = rest
	}
}

func digest(text string) string { return fmt.Sprintf("%.8x", sha256.Sum256([]byte(text))) }
