package home

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"

	"fleetkit/lib/fault"
	"fleetkit/lib/jsonx"
)

// Settings is config/fleet.json.
type Settings struct {
	Schema    string             `json:"$schema"`
	Version   int                `json:"version"`
	Jobs      int                `json:"jobs"`
	CheckJobs int                `json:"check_jobs"` // It is 0 when the file does not set it.
	Harnesses map[string]Harness `json:"harnesses"`
	Accounts  Accounts           `json:"accounts"`
	Overage   Overage            `json:"overage"`
	Lanes     map[string]Lane    `json:"lanes"`
	Inherit   []string           `json:"inherit"`
	Watchdogs Watchdogs          `json:"watchdogs"`
	Recovery  Recovery           `json:"recovery"`
	Budget    Budgets            `json:"budget"`
	Trust     []string           `json:"trust"`
	Confine   bool               `json:"confine"`
	Writable  jsonx.List[string] `json:"writable"`
	Wrap      Wrap               `json:"wrap"`
	Slurm     *Slurm             `json:"slurm"`
	Notify    jsonx.List[string] `json:"notify"` // One string is a shell command, and more are an argv.
}

// Defaults returns the settings of a home that has no fleet.json.
func Defaults() *Settings {
	return &Settings{Version: 1, Jobs: 4, Watchdogs: defaultWatchdogs(), Recovery: defaultRecovery()}
}

func (h *Home) readSettings() (*Settings, error) {
	s := Defaults()
	path := h.Config("fleet.json")
	data, err := jsonx.ReadFile(path, jsonx.MaxConfig)
	if errors.Is(err, fs.ErrNotExist) {
		return s, nil
	}
	if err == nil {
		err = jsonx.Decode(path, data, s, jsonx.Strict)
	}
	if err != nil {
		return nil, err
	}
	if err := cmp.Or(s.validate(), validateCheckJobs(data)); err != nil {
		return nil, fault.Refuse(fault.BadConfig, "%s: %w", path, err)
	}
	return s, nil
}

// validateCheckJobs reads the key again, because Settings cannot tell a 0 from a key that is left out.
func validateCheckJobs(data []byte) error {
	var written struct {
		CheckJobs *int `json:"check_jobs"`
	}
	if err := jsonx.Decode("fleet.json", data, &written); err != nil {
		return err
	}
	if written.CheckJobs != nil && *written.CheckJobs < 1 {
		return errors.New("check_jobs must be 1 or more, or be left out")
	}
	return nil
}

func (s *Settings) validate() error {
	switch {
	case s.Version != 1:
		return errors.New("this release reads version 1 only; upgrade fleetkit")
	case s.Jobs < 1:
		return errors.New("jobs must be 1 or more")
	}
	for _, repo := range s.Trust {
		if isRelative(repo) {
			return fmt.Errorf("trust: %q must be an absolute path, or start with ~/", repo)
		}
	}
	for _, path := range s.Writable {
		if isRelative(path) {
			return fmt.Errorf("writable: %q must be an absolute path, or start with ~/", path)
		}
	}
	return errors.Join(s.Accounts.validate(), s.Recovery.validate(), s.Budget.validate(), s.Wrap.validate(), s.Slurm.validate(), validateLanes(s.Lanes))
}
