// Package registry lists the built-in harnesses, and sets them up as a home has them.
package registry

import (
	"maps"
	"reflect"
	"slices"
	"strings"

	"fleetkit/lib/fault"
	"fleetkit/lib/harness"
	"fleetkit/lib/harness/claude"
	"fleetkit/lib/harness/codex"
	"fleetkit/lib/harness/copilot"
	"fleetkit/lib/harness/defined"
	"fleetkit/lib/harness/gemini"
	"fleetkit/lib/harness/omp"
	"fleetkit/lib/harness/opencode"
	"fleetkit/lib/harness/pi"
	"fleetkit/lib/harness/qwen"
	"fleetkit/lib/home"
)

// builtin lists the CLIs that have a folder, in order of preference.
func builtin() harness.Set {
	return harness.Set{
		pi.New(),
		omp.New(),
		claude.New(),
		codex.New(),
		opencode.New(),
		pi.NewSigned(),
		gemini.New(),
		qwen.New(),
		copilot.New(),
	}
}

// Load returns the harnesses that a home defines, by name, and then the built-in ones.
func Load(h *home.Home) (harness.Set, error) {
	settings, err := h.Settings()
	if err != nil {
		return nil, err
	}
	var own harness.Set
	known := append(builtin(), defined.Others()...)
	for _, name := range slices.Sorted(maps.Keys(settings.Harnesses)) {
		def := settings.Harnesses[name]
		if b, err := known.Get(name); err == nil && def.Command != "" && reflect.DeepEqual(def, home.Harness{Command: def.Command}) {
			b.Command = def.Command
			continue
		}
		user, err := defined.New(name, def)
		if err != nil {
			return nil, fault.Refuse(fault.BadConfig, "%s: harnesses.%s: %w", h.Config("fleet.json"), name, err)
		}
		own = append(own, user)
		known = slices.DeleteFunc(known, func(b *harness.Harness) bool { return strings.EqualFold(b.Name, name) })
	}
	all := append(own, known...)
	for _, name := range slices.Sorted(maps.Keys(settings.Accounts)) {
		pinned, err := all.Get(name)
		if err == nil {
			err = pinned.PinAccounts(settings.Accounts[name])
		}
		if err != nil {
			return nil, fault.Refuse(fault.BadAccount, "%s: accounts.%s: %w", h.Config("fleet.json"), name, err)
		}
	}
	return all, nil
}

// Enclosing names the CLI in whose sandbox this process runs, if there is one.
func Enclosing() string {
	for _, h := range builtin() {
		if adapter, ok := h.Adapter.(harness.Sandboxed); ok && adapter.Encloses() {
			return h.Name
		}
	}
	return ""
}
