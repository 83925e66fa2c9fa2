package ledger

import (
	"math"
	"time"

	"fleetkit/lib/jsonx"
	"fleetkit/lib/model"
	"fleetkit/lib/task"
)

// Figures is what some attempts have used, and how their work has fared.
type Figures struct {
	Tasks    int            `json:"tasks"`
	Tokens   int64          `json:"tokens"`
	Usage    model.Usage    `json:"usage"`
	Unpriced int            `json:"unpriced,omitzero"` // the attempts whose cost Usage lacks
	Active   jsonx.Duration `json:"active,omitzero"`

	// How many pieces of work had a first audit, and passed it.
	Audited       int `json:"audited"`
	ApprovedFirst int `json:"approved_first"`

	Reworks  int `json:"reworks,omitzero"`
	Rejected int `json:"rejected,omitzero"`
	Landed   int `json:"landed,omitzero"`   // the tasks whose landing stands
	Reverted int `json:"reverted,omitzero"` // the landings that were undone

	// The workers' part of Usage and Active.
	workUsage  model.Usage
	workActive jsonx.Duration
}

// attempted returns the figures of an attempt's line.
func attempted(e Entry) *Figures {
	e.Usage.Context = 0 // The size of a context is not spent, so it does not add up.
	f := &Figures{Tokens: e.Usage.Tokens(), Usage: e.Usage, Active: e.Active}
	usedModel := !e.Failed() || f.Tokens > 0
	if usedModel && e.Usage.USD == nil {
		f.Unpriced = 1
	}
	if e.Purpose.Works() {
		f.workUsage, f.workActive = f.Usage, f.Active
	}
	if e.Purpose == task.Rework && !e.Failed() {
		f.Reworks = 1
	}
	return f
}

func (f *Figures) add(more Figures) {
	f.Tasks += more.Tasks
	f.Tokens += more.Tokens
	f.Usage = f.Usage.Plus(more.Usage)
	f.Unpriced += more.Unpriced
	f.Active += more.Active
	f.Audited += more.Audited
	f.ApprovedFirst += more.ApprovedFirst
	f.Reworks += more.Reworks
	f.Rejected += more.Rejected
	f.Landed += more.Landed
	f.Reverted += more.Reverted
	f.workUsage = f.workUsage.Plus(more.workUsage)
	f.workActive += more.workActive
}

// ofOneTask completes the sum of one task's lines. It counts as landed once, however often it has, and not after a revert.
func (f Figures) ofOneTask() Figures {
	f.Tasks = 1
	f.Landed = min(1, max(0, f.Landed-f.Reverted))
	return f
}

// Rates is what follows from some figures. Each is absent where there is nothing to divide, or to divide by.
type Rates struct {
	ApprovalRate     *float64       `json:"approval_rate,omitzero"`
	ApprovalInterval *[2]float64    `json:"approval_interval,omitzero"`
	USDPerAudited    *float64       `json:"usd_per_audited,omitzero"`
	USDPerLanded     *float64       `json:"usd_per_landed,omitzero"`
	ActivePerLanded  jsonx.Duration `json:"active_per_landed,omitzero"`
}

// rates leaves out, for a model, what it has spent on judging or designing the work of others.
func (f Figures) rates(ofModel bool) (r Rates) {
	usage, active := f.Usage, f.Active
	if ofModel {
		usage, active = f.workUsage, f.workActive
	}
	dollarsPer := func(n int) *float64 {
		if usage.USD == nil {
			return nil
		}
		return new(*usage.USD / float64(n))
	}
	if f.Audited > 0 {
		r.ApprovalRate = new(float64(f.ApprovedFirst) / float64(f.Audited))
		r.ApprovalInterval = new(wilson(f.ApprovedFirst, f.Audited))
		r.USDPerAudited = dollarsPer(f.Audited)
	}
	if f.Landed > 0 {
		r.USDPerLanded = dollarsPer(f.Landed)
		r.ActivePerLanded = jsonx.Duration((active.D() / time.Duration(f.Landed)).Round(time.Millisecond))
	}
	return r
}

// wilson returns the 95% Wilson score interval of a rate, to three places. Unlike the normal
// approximation, it stays wide when all of a few tries have passed.
func wilson(passes, tries int) [2]float64 {
	const z = 1.96
	n := float64(tries)
	rate := float64(passes) / n
	centre := rate + z*z/(2*n)
	margin := z * math.Sqrt(rate*(1-rate)/n+z*z/(4*n*n))
	bound := func(x float64) float64 { return math.Round(1000*max(0, x)/(1+z*z/n)) / 1000 }
	return [2]float64{bound(centre - margin), bound(centre + margin)}
}
