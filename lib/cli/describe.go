package cli

import (
	"cmp"
	"fmt"
	"maps"
	"runtime/debug"
	"slices"
	"strings"

	"github.com/alecthomas/kong"

	"fleetkit/lib/fault"
	"fleetkit/lib/harness/registry"
	"fleetkit/lib/home"
	"fleetkit/lib/lane/remote"
	"fleetkit/lib/manual"
	"fleetkit/lib/model"
	"fleetkit/lib/routing"
	"fleetkit/lib/runs"
)

// release is set by the Makefile.
var release string

// Version names the release, or else the commit, that this binary was built from.
var Version = version()

func version() string {
	if release != "" {
		return release
	}
	vcs := map[string]string{}
	if info, ok := debug.ReadBuildInfo(); ok {
		for _, setting := range info.Settings {
			vcs[setting.Key] = setting.Value
		}
	}
	commit := fmt.Sprintf("%.12s", cmp.Or(vcs["vcs.revision"], "unversioned"))
	if vcs["vcs.modified"] == "true" {
		commit += "-dirty"
	}
	return commit
}

// describe answers --generate and --complete, which ask about the program instead of running
// it, and reports whether args were one of those.
func (p Program) describe(app *App, program *kong.Node, args []string) (bool, error) {
	switch {
	case len(args) > 0 && args[0] == "--complete":
		for _, c := range manual.Complete(program, args[1:], p.values) {
			fmt.Fprintln(app, strings.TrimSuffix(OneLine(c.Word)+"\t"+c.Help, "\t"))
		}
	case slices.Equal(args, []string{"--generate", "man"}):
		fmt.Fprint(app, manual.Page(program, Version))
	case len(args) > 0 && args[0] == "--generate":
		script, ok := manual.Script(strings.Join(args[1:], " "), p.Name)
		app.NotAStage()
		if !ok {
			return true, fault.Refuse(fault.Usage, "--generate takes one of man, bash, zsh and fish")
		}
		fmt.Fprint(app, script)
	default:
		return false, nil
	}
	return true, nil
}

// values lists what the home has for a flag or an argument, by its name. What cannot be read
// offers nothing: a shell's prompt is no place for errors.
func (p Program) values(name string, flags map[string]string) (words []string) {
	h, err := home.Find(home.Expand(flags["home"]))
	if err != nil {
		return nil
	}
	switch name {
	case "id":
		if !p.Stage { // Only model-index is no stage and takes an id, which is a model's.
			return members(h, func(m model.Member) string { return m.Model })
		}
		words, _ = runs.Store{Home: h}.IDs()
		words = append(words, remote.IDs(h)...)
	case "role":
		return members(h, func(m model.Member) string { return m.Role })
	case "selector":
		return members(h, selector)
	case "profile", "judge", "auditor":
		return members(h, func(m model.Member) string { return m.Harness + ":" + selector(m) })
	case "harness":
		set, _ := registry.Load(h)
		for _, one := range set {
			words = append(words, one.Name)
		}
	case "lane":
		if settings, err := h.Settings(); err == nil {
			words = slices.Sorted(maps.Keys(settings.Lanes))
		}
	case "generation":
		epochs, _ := routing.History(h)
		for _, e := range epochs {
			words = append(words, e.Generation)
		}
	}
	return words
}

func members(h *home.Home, word func(model.Member) string) (words []string) {
	if index, err := routing.CurrentIndex(h); err == nil {
		for _, m := range index.Members() {
			words = append(words, word(m))
		}
	}
	slices.Sort(words)
	return slices.Compact(words)
}

func selector(m model.Member) string {
	if m.StandIn {
		return "stand-in:" + m.Role
	}
	return "role:" + m.Role
}
