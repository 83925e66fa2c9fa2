package home

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"unicode"

	"fleetkit/lib/disk"
	"fleetkit/lib/jsonx"
)

// Account pins a harness's config directory.
type Account struct {
	Name string `json:"name"` // It is needed where the harness has several.
	Dir  string `json:"dir"`
}

// Accounts lists each harness's accounts, in the order in which they are used.
type Accounts map[string]jsonx.List[Account]

func (all Accounts) validate() error {
	for _, harness := range slices.Sorted(maps.Keys(all)) {
		if err := validateAccounts(all[harness]); err != nil {
			return fmt.Errorf("accounts.%s: %w", harness, err)
		}
	}
	return nil
}

func validateAccounts(accounts []Account) error {
	for i, a := range accounts {
		if a.Name == "" && len(accounts) > 1 {
			return fmt.Errorf(`account %d has no "name"; give each of several accounts one`, i+1)
		}
		if strings.ContainsFunc(a.Name, func(r rune) bool { return unicode.IsSpace(r) || unicode.IsControl(r) }) {
			return fmt.Errorf("the name %.80q has a space or a control character; remove it", a.Name)
		}
		for _, earlier := range accounts[:i] {
			if strings.EqualFold(earlier.Name, a.Name) {
				return fmt.Errorf("two accounts are named %q; rename one", a.Name)
			}
			if disk.Same(Expand(earlier.Dir), Expand(a.Dir)) {
				return fmt.Errorf(`%s and %s have the same "dir", so they are one login; give each its own`, earlier.Name, a.Name)
			}
		}
	}
	return nil
}

// Overage says whether runs may go on at a price once a subscription's allowance is used up.
type Overage string

// The zero value means AllowOverage.
const (
	AllowOverage Overage = "allow"
	AvoidOverage Overage = "avoid"
)

// UnmarshalText accepts the two policies.
func (o *Overage) UnmarshalText(text []byte) error {
	return jsonx.OneOf(o, text, AllowOverage, AvoidOverage)
}
