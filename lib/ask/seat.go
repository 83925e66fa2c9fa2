package ask

import (
	"cmp"
	"context"
	"fmt"
	"time"

	"fleetkit/lib/ask/quota"
	"fleetkit/lib/harness"
	"fleetkit/lib/model"
)

// recountEvery is how often a run looks whether a crowded account has room. It waits in its own
// process, since the agents that it waits for are within a few requests of their floor.
const recountEvery = time.Second

// crowded reports whether the candidate's floor leaves enough for one agent, but not for one more.
func (c *candidate) crowded() bool {
	return c.Barred == "" && c.outlook.Hold != nil && c.outlook.Hold.Crowded
}

func (t *turn) announceCrowding(c *candidate) {
	text := fmt.Sprintf("waiting for another agent to leave %s: %s", c.name(), c.outlook.Hold.Why)
	t.Journal.Log(t.latest, model.Event{Kind: model.Notice, Text: text})
}

// takeSeat counts this turn among the agents on a candidate's account, unless another run has
// taken the room that there was when it was chosen.
func (t *turn) takeSeat(c *candidate) (taken bool, err error) {
	var readErr error
	hasRoom := func() bool {
		var reading quota.Reading
		reading, readErr = t.readingOf(c)
		c.outlook = quota.Assess(reading, t.served(c.Member), t.quotaPolicy(), time.Now())
		return readErr == nil && c.outlook.Hold == nil
	}
	agent, provider := t.meterOf(c)
	t.seat, taken, err = quota.TakeSeat(t.Home, quota.AccountOf(agent), provider, hasRoom)
	return taken, cmp.Or(err, readErr)
}

// leaveSeat ends the reserve for this attempt. Under a floor, the harness is first asked for what the
// agent has used without telling: its last request if it was interrupted, or all if it tells no quota.
func (at *attempt) leaveSeat(ctx context.Context) {
	untold := at.leaving || at.switching || len(at.said.Windows) == 0
	if untold && at.member.Floor.Applies() && !at.member.agent.ChargesKey() && ctx.Err() == nil {
		agent, _ := at.meterOf(at.member)
		if err := quota.Refresh(ctx, at.Home, []*harness.Harness{agent}, 0); err != nil {
			at.notice("%v", err)
		}
	}
	at.seat.Release()
	at.seat = quota.Seat{}
}
