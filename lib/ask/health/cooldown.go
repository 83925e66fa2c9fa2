package health

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"
	"unicode"

	"fleetkit/lib/home"
	"fleetkit/lib/model"
	"fleetkit/lib/task"
)

// Key says what a cooldown covers.
type Key struct {
	Harness  string `json:"harness"`
	Account  string `json:"account,omitzero"`  // the harness's pinned config directory
	Provider string `json:"provider,omitzero"` // what precedes the first slash of the model's id
	Model    string `json:"model,omitzero"`    // empty for the harness's default, or AllModels
}

// AllModels is the Model of a cooldown that covers a provider's whole account.
const AllModels = "*"

// KeyOf returns the key of one model.
func KeyOf(harness, account, model string) Key {
	k := Key{Harness: harness, Account: account, Model: model}
	if provider, _, ok := strings.Cut(model, "/"); ok {
		k.Provider = provider
	}
	return k
}

func (k Key) whole() Key {
	k.Model = AllModels
	return k
}

func (k Key) String() string {
	switch {
	case k.Model == "":
		return k.Harness
	case k.Model == AllModels && k.Provider != "":
		return k.Harness + ":" + k.Provider + "/" + AllModels
	}
	return k.Harness + ":" + k.Model
}

// Cooldown is one run's discovery that a model is out of action, kept for all the others.
type Cooldown struct {
	Key
	AccountName string `json:"account_name,omitzero"`
	// Asked lists, for a whole account, the models that have failed themselves. Of the others it is only inferred.
	Asked   []string   `json:"asked,omitempty"`
	Class   task.Class `json:"class"`
	Message string     `json:"message"`
	Since   time.Time  `json:"since"`  // the first failure of this outage
	Failed  time.Time  `json:"failed"` // the latest
	Known   bool       `json:"known"`  // Until is the provider's own word
	// Until is when one run may try it again. A run that has no other model does so at
	// Retry, which is zero when waiting cannot help.
	Until time.Time `json:"until"`
	Retry time.Time `json:"retry,omitzero"`
}

func (c Cooldown) String() string { return model.OnAccount(c.Key.String(), c.AccountName) }

// inferredFor reports whether the cooldown covers a model only by what another has said.
func (c Cooldown) inferredFor(k Key) bool { return c.Key != k && !slices.Contains(c.Asked, k.Model) }

// Reason says why the model is passed over.
func (c Cooldown) Reason() string {
	if c.Known {
		return fmt.Sprintf("%s until %s: %s", c.Class, c.Until.Format(time.RFC3339), c.Message)
	}
	return fmt.Sprintf("%s since %s: %s", c.Class, c.Since.Format(time.RFC3339), c.Message)
}

// Table is the cooldowns of a home.
type Table []Cooldown

// InForce returns the cooldowns that still keep some run from its model.
func (t Table) InForce(now time.Time) Table {
	return slices.DeleteFunc(slices.Clone(t), func(c Cooldown) bool { return !now.Before(c.Until) && !now.Before(c.Retry) })
}

func (t Table) get(k Key) *Cooldown {
	if i := slices.IndexFunc(t, func(c Cooldown) bool { return c.Key == k }); i >= 0 {
		return new(t[i])
	}
	return nil
}

// Find returns the cooldown that keeps a model out the longest, or nil. But what the model has
// said itself counts for more than what was inferred before that.
func (t Table) Find(k Key) *Cooldown {
	own, account := t.get(k), t.get(k.whole())
	switch {
	case own == nil || account == nil:
		return cmp.Or(own, account)
	case own.Until.After(account.Until), account.inferredFor(k) && own.Failed.After(account.Since):
		return own
	}
	return account
}

// Standing returns what the cooldowns mean for a model.
func (t Table) Standing(k Key) Standing {
	c := t.Find(k)
	return Standing{Cooldown: c, Inferred: c != nil && c.inferredFor(k)}
}

// Lift drops what a model's answer disproves: its cooldowns from before it was asked. If it was
// wrong to infer one for the whole account, that stays for the models which have failed.
func (t Table) Lift(k Key, asked time.Time) Table {
	disproved := func(c Cooldown) bool { return (c.Key == k || c.Key == k.whole()) && !c.Failed.After(asked) }
	account := t.get(k.whole())
	t = slices.DeleteFunc(t, disproved)
	if account == nil || !disproved(*account) || !account.inferredFor(k) || !asked.Before(account.Until) {
		return t
	}
	for _, failed := range account.Asked {
		own := *account
		own.Model, own.Asked = failed, nil
		t = t.with(own)
	}
	return t
}

// with returns the table with c in the place of any cooldown that has its key.
func (t Table) with(c Cooldown) Table {
	return append(slices.DeleteFunc(t, func(old Cooldown) bool { return old.Key == c.Key }), c)
}

// Lacks reports whether any of some earlier cooldowns has been lifted.
func (t Table) Lacks(earlier Table) bool {
	return slices.ContainsFunc(earlier, func(c Cooldown) bool { return t.Find(c.Key) == nil })
}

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
	}
	return o.Class == task.Auth || o.Class == task.Billing
}

// firstProbe is when a quota that names neither a reset nor a period is first tried again. Some
// harnesses say the same of a rate limit that lasts for seconds.
const firstProbe = time.Minute

var period = lazy(`(?i)daily|(to|\b)day|week|month|hour`)

// Cool records an outage.
func (t Table) Cool(o Outage, r home.Recovery) Table {
	c := Cooldown{Key: o.Key, AccountName: o.AccountName, Class: o.Class, Message: o.Message, Since: o.Now, Failed: o.Now, Known: !o.RetryAt.IsZero()}
	own := t.get(o.Key)
	provedAlone := own != nil && own.Class == o.Class && o.Limit == nil // It has had this error while others answered.
	if o.coversAccount() && !provedAlone {
		c.Key = c.whole()
		c.Asked = []string{o.Model}
	}
	if old := t.get(c.Key); old != nil && (!old.Known || old.Until.After(o.Now)) { // The outage goes on.
		c.Since = old.Since
		c.Asked = slices.Compact(slices.Sorted(slices.Values(append(c.Asked, old.Asked...))))
		if old.Known && !c.Known {
			old.Asked, old.Failed = c.Asked, o.Now
			return t.with(*old)
		}
	}
	c.Until = o.Now.Add(o.Probe)
	if c.Class == task.Quota && !period().MatchString(o.Message) && o.Asked.Sub(c.Since) < firstProbe {
		c.Until = o.Now.Add(min(o.Probe, firstProbe))
	}
	switch {
	case c.Known:
		c.Until, c.Retry = o.RetryAt, o.RetryAt
	case c.Class.Passes():
		c.Retry = nextTry(c.Since, o, r)
	}
	return t.with(c)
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
