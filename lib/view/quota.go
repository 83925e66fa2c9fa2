package view

import (
	"fmt"
	"math"
	"time"

	"fleetkit/lib/ask/quota"
	"fleetkit/lib/harness/registry"
	"fleetkit/lib/home"
	"fleetkit/lib/model"
)

// Meter is one usage window of an account.
type Meter struct {
	Account string
	model.Window
	Overage bool
}

// Meters lists the windows of some readings.
func Meters(readings quota.Table) (meters []Meter) {
	for _, r := range readings {
		for _, w := range r.Windows {
			meters = append(meters, Meter{Account: r.String(), Window: w, Overage: r.Overage && w.Full()})
		}
	}
	return meters
}

// readMeters returns what is known of the home's accounts. It asks no harness.
func readMeters(h *home.Home) ([]Meter, error) {
	stored, err := quota.Read(h)
	if len(stored) == 0 {
		return nil, err
	}
	harnesses, _ := registry.Load(h) // Broken settings are reported on their own.
	var known quota.Table
	for _, agent := range harnesses {
		for _, account := range agent.Accounts() {
			known = append(known, stored.Known(quota.AccountOf(account), time.Now())...)
		}
	}
	return Meters(known), nil
}

// Percent is how much of the bar is filled, from 0 to 100.
func (m Meter) Percent() int {
	if m.Full() {
		return 100
	}
	return int(math.Floor(max(0, m.Used)))
}

// Level words how much is used.
func (m Meter) Level() Label {
	const nearlyFull = 80
	level := Label{Text: fmt.Sprintf("%d%%", m.Percent()), Tone: Good}
	switch {
	case m.Full():
		level.Tone = Bad
	case m.Used >= nearlyFull:
		level.Tone = Warn
	}
	return level
}

// Note words the reset, the reading's age, and whether requests are being paid for.
func (m Meter) Note() string {
	var paid, resets string
	if m.Overage {
		paid = "paid overage"
	}
	if !m.Resets.IsZero() {
		resets = "resets " + Clock(m.Resets)
	}
	read := "read just now"
	if time.Since(m.Read) >= time.Minute {
		read = "read " + Ago(m.Read) + " ago"
	}
	return Join(" · ", paid, resets, read)
}
