package defined

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"fleetkit/lib/fault"
	"fleetkit/lib/harness"
	"fleetkit/lib/home"
	"fleetkit/lib/jq"
)

// check refuses a definition that cannot run, or that has a key which would do nothing.
func check(def home.Harness) error {
	if err := cmp.Or(checkCommandLines(def), checkPaths("writable", def.Writable), checkPaths("env_files", def.EnvFiles)); err != nil {
		return err
	}
	if def.ACP != nil {
		return cmp.Or(checkPlaceholders(def), checkACP(def), checkUsage(def))
	}
	if key := firstSet(map[string]bool{
		"isolated": def.Isolated != nil, "env": def.Env != nil, "env_files": def.EnvFiles != nil, "files": def.Files != nil,
		"capabilities": def.Capabilities != nil, "model_id": def.ModelID != "", "usage": def.Usage != home.Usage{},
		"stderr": def.Stderr != "", "cancel_forgets": def.CancelForgets,
	}); key != "" {
		return fmt.Errorf(`%q is only for a harness with an "acp" command line; add that, or remove %[1]q`, key)
	}
	return nil
}

func firstSet(keys map[string]bool) string {
	for _, key := range slices.Sorted(maps.Keys(keys)) {
		if keys[key] {
			return key
		}
	}
	return ""
}

func checkCommandLines(def home.Harness) error {
	key, unattended := "headless", def.Headless
	if def.ACP != nil {
		key, unattended = "acp", def.ACP
	}
	argv := slices.Concat(unattended, def.Interactive)
	switch {
	case def.ACP != nil && len(def.Headless) > 0:
		return errors.New(`"acp" and "headless" are two ways to run it headless; keep one`)
	case len(argv) == 0, len(argv[0]) != 1, key == "acp" && len(def.ACP) == 0:
		return errors.New(`give "acp", "headless" or "interactive": an array that starts with the program`)
	case len(def.Interactive) > 0 && !slices.Equal(def.Interactive[0], argv[0]):
		return fmt.Errorf(`%q starts with %q and "interactive" with %q, but a harness is one program; define two, or wrap both in a script`,
			key, argv[0], def.Interactive[0])
	}
	return nil
}

func checkPaths(key string, paths []string) error {
	for _, path := range paths {
		if !filepath.IsAbs(path) && !strings.HasPrefix(path, "~/") && !strings.HasPrefix(path, "$") {
			return fmt.Errorf("%s: %q must be an absolute path, or start with ~/ or a variable", key, path)
		}
	}
	return nil
}

// checkPlaceholders refuses what the agent would be given as it stands. A shell's "${name}" is left alone.
func checkPlaceholders(def home.Harness) error {
	known := slices.Sorted(maps.Keys((&Adapter{Harness: def}).values(harness.Request{})))
	words := slices.Concat(slices.Concat(def.ACP, def.ReadOnly, def.Isolated, envTemplate(def.Env))...)
	text := strings.ReplaceAll(strings.Join(words, " "), "${", "")
	for _, name := range placeholder().FindAllString(text, -1) {
		switch {
		case name == "{prompt}", name == "{prompt_file}", name == "{session}":
			return fmt.Errorf("%s has no place in the command line for ACP, which passes that itself; remove it", name)
		case !slices.Contains(known, name):
			return fmt.Errorf("%s is no placeholder; the nearest one is %s", name, fault.Nearest(name, known, 1)[0])
		}
	}
	return nil
}

func checkACP(def home.Harness) error {
	onlyACP := len(def.Interactive) == 0
	if key := firstSet(map[string]bool{"tty": def.TTY, "bypass": onlyACP && def.Bypass != nil, "resume": onlyACP && def.Resume != nil}); key != "" {
		return fmt.Errorf(`%q does nothing beside "acp", since the protocol sees to that; remove it`, key)
	}
	if def.Capabilities != nil && def.Capabilities.Kind() != '{' {
		return errors.New(`"capabilities" must be an object: the clientCapabilities of ACP`)
	}
	for name := range def.Env {
		if name == "" || strings.ContainsAny(name, "=\x00") {
			return fmt.Errorf("env: %q is not the name of a variable", name)
		}
	}
	for name := range def.Files {
		if !filepath.IsLocal(name) {
			return fmt.Errorf("files: %q must be a name within {scratch}, such as \"settings.json\"", name)
		}
	}
	return nil
}

func checkUsage(def home.Harness) error {
	switch tokens := def.Usage.Tokens; tokens {
	case "", home.TokensOfTurn, home.TokensInTotal:
	case home.TokensFromEvents:
		if def.Events == "" {
			return errors.New(`usage.tokens is "events", so give it an "events" expression`)
		}
	default:
		return fmt.Errorf(`usage.tokens is %q; make it "turn", "total" or "events", or leave it out`, tokens)
	}
	return nil
}

// expressions is the keys of a definition that are jq or regular expressions. One that is left out is nil.
type expressions struct {
	events, stderr         *jq.Query
	idle, blocked, modelID *regexp.Regexp
}

func compile(def home.Harness) (expressions, error) {
	var errs []error
	query := func(key, source string) *jq.Query {
		if source == "" {
			return nil
		}
		compiled, err := jq.Compile(source)
		if err != nil {
			errs = append(errs, fmt.Errorf("%s: %w", key, err))
		}
		return compiled
	}
	pattern := func(key, source string) *regexp.Regexp {
		if source == "" {
			return nil
		}
		compiled, err := regexp.Compile(source)
		if err != nil {
			errs = append(errs, fmt.Errorf("%s: %w; write a regular expression in RE2 syntax", key, err))
		}
		return compiled
	}
	all := expressions{
		events: query("events", def.Events), stderr: query("stderr", def.Stderr),
		idle: pattern("idle", def.Idle), blocked: pattern("blocked", def.Blocked), modelID: pattern("model_id", def.ModelID),
	}
	if all.modelID != nil && all.modelID.NumSubexp() == 0 {
		errs = append(errs, errors.New("model_id has no group; put brackets round the part that is the id"))
	}
	return all, cmp.Or(errs...)
}
