package health

import (
	"slices"
	"strings"
	"time"
	"unicode"

	"fleetkit/lib/home"
	"fleetkit/lib/model"
	"fleetkit/lib/task"
)

// Outage is a failure that takes a model out of action.
type Outage struct {
	Key
	task.Failure
	AccountName string
	ResolvedID  string        // what the model's id is an alias of
	Limit       *model.Window // the full window, if the harness has named it
	Asked, Now  time.Time     // when the attempt began and failed
	Probe       time.Duration // how long to leave the model alone when no reset is known
	Chance      float64       // from 0 to 1, for jitter
}

// coversAccount reports whether the provider's other models seem to be out of action too.
func (o Outage) coversAccount() bool {
	switch {
	case o.Limit != nil:
		return o.Limit.Model == ""
	case o.Class == task.Quota:
		return !namesModel(o.Message, o.Key, o.Model) && !namesModel(o.Message, o.Key, o.ResolvedID)
	case o.Class == task.Auth, o.Class == task.Billing:
		return !o.quotesID() // Some providers answer 401 or 402 for one model that the account may not use.
	}
	return false
}

// quotesID reports whether the message holds the model's whole id, and that is no ordinary word.
func (o Outage) quotesID() bool {
	id := strings.ToLower(strings.TrimPrefix(o.Model, o.Provider+"/"))
	return strings.ContainsAny(id, "-0123456789") && strings.Contains(strings.ToLower(o.Message), id)
}

// firstProbe is when a quota that may be over soon is first tried again.
const firstProbe = time.Minute

var period = lazy(`(?i)daily|(to|\b)day|week|month|hour`)

// mayBeBrief reports whether a quota with no reset ahead may be over soon. A full window is then
// late to reset, and some harnesses word a rate limit of seconds as a quota that names no period.
func (o Outage) mayBeBrief() bool {
	return o.Class == task.Quota && (o.Limit != nil || !period().MatchString(o.Message))
}

// Cool records an outage.
func (t Table) Cool(o Outage, r home.Recovery) Table {
	c := Cooldown{
		Key: o.Key, AccountName: o.AccountName, Class: o.Class, Message: o.Message,
		Since: o.Now, Failed: o.Now, Known: !o.RetryAt.IsZero(), Until: o.RetryAt, Retry: o.RetryAt,
	}
	if o.Limit != nil {
		c.Window = o.Limit.Name
	}
	if o.coversAccount() && (o.Limit != nil || !t.standsAlone(c)) {
		c.Key = c.whole()
		c.Asked = []string{o.Model}
	}
	if old := t.get(c.Key); old != nil && old.goesOn(o.Now) {
		c.Since = old.Since
		c.Asked = append(c.Asked, old.Asked...)
		slices.Sort(c.Asked)
		c.Asked = slices.Compact(c.Asked)
		if old.Known && !c.Known {
			old.Asked, old.Failed = c.Asked, o.Now
			return t.with(*old)
		}
	}
	if !c.Known {
		c.schedule(o, r)
	}
	return t.with(c)
}

// goesOn reports whether a failure at that time belongs to the same outage.
func (c Cooldown) goesOn(now time.Time) bool { return !c.Known || c.Until.After(now) }

// standsAlone reports whether a model's failure says nothing of its account: it has had that error
// while others answered, or it differs from the one for which the account is cooling.
func (t Table) standsAlone(c Cooldown) bool {
	if own := t.get(c.Key); own != nil && own.Class == c.Class {
		return true
	}
	account := t.get(c.whole())
	return account != nil && account.Until.After(c.Failed) && account.inferredFor(c.Key) && !account.agrees(c)
}

// schedule sets when a model whose reset is not known is tried again.
func (c *Cooldown) schedule(o Outage, r home.Recovery) {
	c.Until = o.Now.Add(o.Probe)
	if c.Class.Passes() {
		c.Retry = nextTry(c.Since, o, r)
	}
	if o.mayBeBrief() && o.Asked.Sub(c.Since) < firstProbe {
		c.Until = earlier(c.Until, o.Now.Add(firstProbe))
		c.Retry = earlier(c.Retry, o.Now.Add(firstProbe))
	}
}

// nextTry returns the first step of the outage's schedule that came after the failed attempt
// began. Counting time and not failures, it is the same however many runs fail at once.
func nextTry(since time.Time, o Outage, r home.Recovery) time.Time {
	gap, longest := r.FirstWait.D(), r.MaxWait.D()
	step := since.Add(gap)
	for next := min(r.Wait.D(), longest); !step.After(o.Asked); next = min(2*next, longest) {
		gap, step = next, step.Add(next)
	}
	jitter := func(of time.Duration) time.Duration { return time.Duration(o.Chance * r.Jitter * float64(of)) }
	step = step.Add(jitter(gap))
	// Most allowances renew on the hour.
	if hour := o.Now.Truncate(time.Hour).Add(time.Hour + 30*time.Second + jitter(10*time.Minute)); r.Hourly && hour.Before(step) {
		return hour
	}
	return step
}

// namesModel reports whether a limit's text singles out the model, by that word or by a part
// of its name, as in "Opus weekly limit".
func namesModel(message string, k Key, id string) bool {
	split := func(text string) []string {
		return strings.FieldsFunc(strings.ToLower(text), func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) })
	}
	said := split(place().ReplaceAllString(message, ""))
	name := split(strings.TrimPrefix(id, k.Provider+"/"))
	shortest := 3
	if len(name) == 1 { // the whole name may be as short as "o3"
		shortest = 2
	}
	return slices.ContainsFunc(append(name, "model"), func(word string) bool {
		// A word such as "claude" or "5" is shared by the whole account.
		return len(word) >= shortest && !strings.EqualFold(word, k.Harness) && slices.Contains(said, word)
	})
}
