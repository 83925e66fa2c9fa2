package ask

import (
	"cmp"
	"context"
	"errors"
	"time"

	"fleetkit/lib/ask/quota"
	"fleetkit/lib/harness"
	"fleetkit/lib/harness/registry"
	"fleetkit/lib/home"
	"fleetkit/lib/routing"
	"fleetkit/lib/task"
)

// turn is one call of Asker.Turn or Asker.Try.
type turn struct {
	*Asker
	prompt    Prompt
	settings  *home.Settings
	harnesses harness.Set
	dispatch  *routing.Dispatch
	budget    home.Budget

	trial bool // it is a call of Try

	began   time.Time
	history task.History // as last saved
	tried   bool         // an attempt has been made
	seat    quota.Seat   // of the attempt that is under way

	lastFailure string // what ended the latest attempt, if it failed
	signals     int    // how many attempts in a row a signal from outside has ended, with no progress
	signalledAt string // the fingerprint of the worktree after the latest of them
}

// begin reads the settings and the history as they are now.
func (a *Asker) begin(p Prompt) (*turn, error) {
	if a.Journal == nil {
		a.Journal = &memory{}
	}
	if a.Open == nil {
		a.Open = (*harness.Harness).Open
	}
	t := &turn{Asker: a, prompt: p, began: time.Now()}
	var err error
	t.harnesses, t.settings, err = loadHome(a.Home)
	if err != nil {
		return nil, err
	}
	t.budget = withDefaults(a.Budget, t.settings)
	t.dispatch, err = a.dispatchFile()
	if err != nil {
		return nil, err
	}
	if err := t.load(); err != nil {
		return nil, err
	}
	// If the agent has heard this prompt, its new conversation is already under way.
	if p.Fresh && a.thread.Heard != digest(p.Text) {
		a.thread.Session = ""
		a.thread.Begun = true
		a.state.Outgrown = 0
	}
	return t, nil
}

func loadHome(h *home.Home) (harness.Set, *home.Settings, error) {
	settings, err := h.Settings()
	if err != nil {
		return nil, nil, err
	}
	harnesses, err := registry.Load(h)
	return harnesses, settings, err
}

// dispatchFile returns the generation's dispatch file, or one that holds only the defaults.
func (a *Asker) dispatchFile() (*routing.Dispatch, error) {
	if a.Generation == nil {
		return routing.ParseDispatch("", nil)
	}
	return a.Generation.Dispatch, nil
}

// attempt asks the best member once, and records how that went and what comes next.
func (t *turn) attempt(ctx context.Context) (*attempt, error) {
	if err := cmp.Or(context.Cause(ctx), t.affordable()); err != nil {
		return nil, err
	}
	c, err := t.choose(ctx)
	if err != nil {
		return nil, err
	}
	at := &attempt{turn: t, member: c}
	defer c.release()
	defer at.leaveSeat(ctx)
	if err := at.run(ctx); err != nil {
		return nil, err
	}
	t.tried = true
	if at.Failure == nil {
		at.answered()
	} else {
		err = at.failed(ctx)
	}
	if closeErr := at.close(); closeErr != nil {
		return nil, errors.Join(err, closeErr)
	}
	return at, err
}

func (t *turn) fingerprint() string {
	if t.Fingerprint == nil {
		return ""
	}
	return t.Fingerprint()
}
