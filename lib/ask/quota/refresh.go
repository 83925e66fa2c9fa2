package quota

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"fleetkit/lib/disk"
	"fleetkit/lib/harness"
	"fleetkit/lib/home"
)

const (
	// MaxAge is how old a reading may be when a setting depends on it.
	MaxAge = 5 * time.Minute

	askTimeout = 20 * time.Second
)

// AccountOf returns the account that a harness runs on.
func AccountOf(agent *harness.Harness) Account {
	return Account{Harness: agent.Name, Name: agent.AccountName, Dir: agent.Account}
}

// Refresh asks those harnesses for their quota whose readings are older than maxAge, side by
// side. That one cannot say is no error: it is kept in its reading.
func Refresh(ctx context.Context, h *home.Home, agents []*harness.Harness, maxAge time.Duration) error {
	errs := make([]error, len(agents))
	var asking sync.WaitGroup
	for i, agent := range agents {
		if agent.Metered() {
			asking.Go(func() { errs[i] = refresh(ctx, h, agent, maxAge) })
		}
	}
	asking.Wait()
	return errors.Join(errs...)
}

// refresh holds the account's lock, so that runs which start together ask once between them.
func refresh(ctx context.Context, h *home.Home, agent *harness.Harness, maxAge time.Duration) error {
	account := AccountOf(agent)
	lock, err := disk.Acquire(ctx, h.State("probes", "quota-"+account.fileName("")))
	if err != nil {
		return err
	}
	defer lock.Release()
	readings, err := Read(h)
	if err != nil || !readings.Stale(account, maxAge, time.Now()) {
		return err
	}

	bounded, cancel := context.WithTimeoutCause(ctx, askTimeout, fmt.Errorf("it did not answer within %s", askTimeout))
	defer cancel()
	answer := Answer{Asked: time.Now().UTC(), Busy: Agents(h, account, "", Seat{}) > 0}
	answer.Quotas, answer.Err = agent.Quota(bounded)
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	return Update(h, func(t Table) Table { return t.Replace(account, answer, time.Now().UTC()) })
}
