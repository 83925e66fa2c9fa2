package harness

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"fleetkit/lib/disk"
	"fleetkit/lib/harness/wire"
	"fleetkit/lib/home"
	"fleetkit/lib/jsonx"
)

// Login says where a harness keeps its account, and what in the environment takes precedence.
type Login struct {
	Variable string // names the config directory
	Home     string // that directory under HOME, when the variable is unset

	TokenFile    string       // in that directory; we only look whether it is there
	Profiles     []string     // other files, relative to that directory, and
	Subscription wire.Pattern // what one of them holds after a subscription login
	Keys         []string     // API keys that win over that login
	Settings     string       // a file in that directory that can set those keys too
	Tokens       []string     // other credentials that a pin withholds
	Nested       []string     // set inside the harness's own shell, and fatal to another copy of it
}

// PinAccounts ties the harness to the first of its accounts, and makes a copy of it for each other one.
func (h *Harness) PinAccounts(accounts []home.Account) error {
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
	if h.Login.Variable == "" {
		return fmt.Errorf("%s has no config directory that can be pinned; remove the entry", h.Name)
	}
	if rest, ok := strings.CutPrefix(dir, "~/"); ok {
		dir = filepath.Join(os.Getenv("HOME"), rest)
	}
	if !filepath.IsAbs(dir) {
		return errors.New(`"dir" must be an absolute path, or start with ~/`)
	}
	if _, err := os.ReadDir(dir); err != nil {
		return fmt.Errorf("%w; log in with %s=%s %s, or correct the path", err, h.Login.Variable, dir, h.Command)
	}
	h.Account = filepath.Clean(dir)
	return nil
}

// ConfigDir returns the directory in which the harness keeps its account and its sessions.
func (h *Harness) ConfigDir() string {
	return cmp.Or(h.Account, os.Getenv(h.Login.Variable), filepath.Join(os.Getenv("HOME"), h.Login.Home))
}

// NamedDir returns the value that the harness gets for its directory's variable. A pin of the default
// directory leaves that unset, or claude would look for another .claude.json and another keychain entry.
func (h *Harness) NamedDir() string {
	if h.Account != "" && disk.Same(h.Account, filepath.Join(os.Getenv("HOME"), h.Login.Home)) {
		return ""
	}
	return cmp.Or(h.Account, os.Getenv(h.Login.Variable))
}

// Environ returns env as the harness must get it: with its pinned account, and nothing that would override that.
func (h *Harness) Environ(env []string) []string {
	dropped, added := h.Login.Nested, []string(nil)
	if h.Account != "" {
		dropped = slices.Concat(dropped, h.Login.Keys, h.Login.Tokens, []string{h.Login.Variable})
	}
	if dir := h.NamedDir(); dir != "" && h.Account != "" {
		added = []string{h.Login.Variable + "=" + dir}
	}
	return append(slices.DeleteFunc(slices.Clone(env), func(entry string) bool {
		name, _, _ := strings.Cut(entry, "=")
		return slices.Contains(dropped, name)
	}), added...)
}

// Warning says what a person should know before the harness is used, if anything: that we have
// never run it, or that an API key would be charged despite a subscription.
func (h *Harness) Warning() string {
	if h.Untried {
		return fmt.Sprintf("harness %s is not verified: its command line has never been run; if it is wrong, define yours under harnesses in fleet.json", h.Name)
	}
	where, cure := h.overridingKey()
	if where == "" || !h.subscribed() {
		return ""
	}
	return fmt.Sprintf("%s is set, so %s will charge that key instead of using its subscription; %s", where, h.Name, cure)
}

// ChargesKey reports whether the harness is given an API key, which it uses in place of any subscription.
func (h *Harness) ChargesKey() bool {
	where, _ := h.overridingKey()
	return where != ""
}

// overridingKey says where an API key is set that wins over a login, if one is, and how to be rid of it.
func (h *Harness) overridingKey() (where, cure string) {
	var settings struct {
		Env          map[string]string
		APIKeyHelper string
	}
	path := filepath.Join(h.ConfigDir(), h.Login.Settings)
	if h.Login.Settings != "" {
		text, _ := jsonx.ReadFile(path, jsonx.MaxConfig) // The harness itself says what is wrong with the file.
		wire.Parse(jsonx.Text(text), &settings)
	}
	if settings.APIKeyHelper != "" {
		return "apiKeyHelper in " + path, "remove it"
	}
	for _, name := range h.Login.Keys {
		switch {
		case settings.Env[name] != "":
			return "env." + name + " in " + path, "remove it"
		case os.Getenv(name) != "" && h.Account == "":
			return name, "unset it, or pin the login under accounts in fleet.json"
		}
	}
	return "", ""
}

// subscribed reports whether the harness seems to have a subscription login. It opens no file of tokens.
func (h *Harness) subscribed() bool {
	if info, err := os.Stat(filepath.Join(h.ConfigDir(), h.Login.TokenFile)); err == nil && !info.IsDir() {
		return true
	}
	return slices.ContainsFunc(h.Login.Profiles, func(name string) bool {
		text, err := os.ReadFile(filepath.Join(h.ConfigDir(), name))
		return err == nil && h.Login.Subscription().Match(text)
	})
}
