package omp

import (
	"context"
	"errors"
	"time"

	"fleetkit/lib/harness"
	"fleetkit/lib/harness/wire"
	"fleetkit/lib/model"
)

// usageReport is what omp knows of one login.
type usageReport struct {
	Provider string
	Metadata struct{ PlanType string }
	Limits   []struct {
		Scope struct {
			ModelID, Tier string
			Shared        bool
		}
		Window struct{ DurationMs, ResetsAt int64 }
		Amount struct{ UsedFraction *float64 }
	}
}

func (r usageReport) quota() model.Quota {
	q := model.Quota{Provider: r.Provider, Plan: r.Metadata.PlanType}
	for _, limit := range r.Limits {
		if limit.Amount.UsedFraction == nil || limit.Window.DurationMs == 0 { // It is a balance, not a window.
			continue
		}
		models := limit.Scope.ModelID
		if models == "" && !limit.Scope.Shared {
			models = limit.Scope.Tier
		}
		length := time.Duration(limit.Window.DurationMs) * time.Millisecond
		q.Windows = append(q.Windows, wire.NewWindow(length, models, wire.Percent(*limit.Amount.UsedFraction), wire.Epoch(limit.Window.ResetsAt/1000)))
	}
	return q
}

// Quota leaves out a provider for which omp has several logins. It moves among those by itself,
// so the windows of one do not say whether it can answer.
func (adapter) Quota(ctx context.Context, h *harness.Harness) (quotas []model.Quota, err error) {
	out, err := h.Output(ctx, "", "usage", "--json")
	if err != nil {
		return nil, err
	}
	var usage struct {
		Reports              []usageReport
		AccountsWithoutUsage []struct{ Provider string }
	}
	if !wire.Parse(out, &usage) {
		return nil, errors.New("omp usage --json gave no report; upgrade it")
	}
	logins := map[string]int{}
	for _, report := range usage.Reports {
		logins[report.Provider]++
	}
	for _, account := range usage.AccountsWithoutUsage {
		logins[account.Provider]++
	}
	for _, report := range usage.Reports {
		if q := report.quota(); logins[report.Provider] == 1 && len(q.Windows) > 0 {
			quotas = append(quotas, q)
		}
	}
	return quotas, nil
}
