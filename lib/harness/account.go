package harness

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"fleetkit/lib/home"
)

// login says where a harness keeps its account, and what in the environment takes precedence.
type login struct {
	variable string // names the config directory
	home     string // that directory under HOME, when the variable is unset

	files        []string // relative to that directory, and
	subscription pattern  // what one of them holds after a subscription login
	keys         []string // API keys that win over that login
	tokens       []string // other credentials that win
	nested       []string // set inside the harness's own shell, and fatal to another copy of it
}

// pinAll ties the harness to the first of its accounts, and makes a copy of it for each other one.
func (h *Harness) pinAll(accounts []home.Account) error {
	if len(accounts) == 0 {
		return errors.New(`it lists no account; give it a "dir", or remove the entry`)
	}
	h.accounts = make([]*Harness, len(accounts))
	for i, account := range accounts {
		pinned := h
		if i > 0 {
			pinned = new(*h)
		}
		if err := pinned.pin(account.Dir); err != nil {
			return err
		}
		pinned.AccountName = account.Name
		h.accounts[i] = pinned
	}
	return nil
}

// Accounts returns the harness once for each of its accounts, in the order in which they are used.
func (h *Harness) Accounts() []*Harness {
	if h.accounts == nil {
		return []*Harness{h}
	}
	return slices.Clone(h.accounts)
}

// pin ties the harness to a config directory, which must exist: a harness would
// create a missing one and then use whatever key it could find.
func (h *Harness) pin(dir string) error {
	if h.login.variable == "" {
		return fmt.Errorf("%s has no config directory that can be pinned; remove the entry", h.Name)
	}
	if rest, ok := strings.CutPrefix(dir, "~/"); ok {
		dir = filepath.Join(os.Getenv("HOME"), rest)
	}
	if !filepath.IsAbs(dir) {
		return errors.New(`"dir" must be an absolute path, or start with ~/`)
	}
	if _, err := os.ReadDir(dir); err != nil {
		return fmt.Errorf("%w; log in with %s=%s %s, or correct the path", err, h.login.variable, dir, h.Command)
	}
	h.Account = filepath.Clean(dir)
	return nil
}

// configDir returns the directory in which the harness keeps its account and its sessions.
func (h *Harness) configDir() string {
	return cmp.Or(h.Account, os.Getenv(h.login.variable), filepath.Join(os.Getenv("HOME"), h.login.home))
}

// Environ returns env as the harness must get it: with its pinned account, and nothing that would override that.
func (h *Harness) Environ(env []string) []string {
	dropped, added := h.login.nested, []string(nil)
	if h.Account != "" {
		dropped = slices.Concat(dropped, h.login.keys, h.login.tokens, []string{h.login.variable})
		added = []string{h.login.variable + "=" + h.Account}
	}
	return append(slices.DeleteFunc(slices.Clone(env), func(entry string) bool {
		name, _, _ := strings.Cut(entry, "=")
		return slices.Contains(dropped, name)
	}), added...)
}

// Warning says what a person should know before the harness is used, if anything: that we have
// never run it, or that a key in this process's environment would be charged despite a subscription.
func (h *Harness) Warning() string {
	if h.untried {
		return fmt.Sprintf("harness %s is not verified: its command line has never been run; if it is wrong, define yours under harnesses in fleet.json", h.Name)
	}
	key := slices.IndexFunc(h.login.keys, func(name string) bool { return os.Getenv(name) != "" })
	if key < 0 || h.Account != "" || !h.subscribed() {
		return ""
	}
	return fmt.Sprintf("%s is set, so %s will charge that key instead of using its subscription; unset it, or pin the login under accounts in fleet.json",
		h.login.keys[key], h.Name)
}

func (h *Harness) subscribed() bool {
	return slices.ContainsFunc(h.login.files, func(name string) bool {
		text, err := os.ReadFile(filepath.Join(h.configDir(), name))
		return err == nil && h.login.subscription().Match(text)
	})
}
