// Package defined drives the CLIs that are described by data alone: those in fleet.json, those in
// others.json, and the built-in ones that speak ACP. All have the keys of home.Harness.
package defined

import (
	"cmp"
	"errors"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"

	"fleetkit/lib/confine"
	"fleetkit/lib/harness"
	"fleetkit/lib/harness/wire"
	"fleetkit/lib/home"
	"fleetkit/lib/model"
	"fleetkit/lib/proc"
)

// Adapter runs a CLI from the templates of its definition.
type Adapter struct {
	home.Harness
	compiled func() (expressions, error)
}

// New checks a definition, and makes a harness of it.
func New(name string, def home.Harness) (*harness.Harness, error) {
	if err := check(def); err != nil {
		return nil, err
	}
	if _, err := compile(def); err != nil {
		return nil, err
	}
	return Builtin(name, "", def), nil
}

// Builtin makes a harness of a definition of ours, which has passed the conformance suite at the
// given version. Nothing of it is compiled until it runs, so that every command starts quickly.
func Builtin(name, verified string, def home.Harness) *harness.Harness {
	traits := harness.Traits{Resumes: def.Resume != nil, CountsTokens: def.Events != "", CountsUSD: def.Events != ""}
	if def.ACP != nil {
		traits = harness.Traits{Resumes: true, ShowsCalls: true, CountsTokens: def.Usage.Tokens != "", CountsUSD: def.Usage.Cost, UncheckedIDs: true}
	}
	traits.PartialCatalog = def.Catalog != nil && def.Catalog.Partial
	compiled := sync.OnceValues(func() (expressions, error) { return compile(def) })
	return &harness.Harness{
		Name: name, Command: cmp.Or(def.Command, program(def)), Verified: verified, Traits: traits,
		Adapter: &Adapter{Harness: def, compiled: compiled},
	}
}

func program(def home.Harness) string {
	return slices.Concat(def.Headless, def.ACP, def.Interactive)[0][0]
}

var (
	_ harness.Interactive = (*Adapter)(nil)
	_ harness.ScreenOnly  = (*Adapter)(nil)
	_ harness.Stateful    = (*Adapter)(nil)
)

// Begin fills in the command line for a headless turn.
func (d *Adapter) Begin(req harness.Request) (harness.Launch, error) {
	compiled, err := d.compiled()
	switch {
	case err != nil:
		return harness.Launch{}, err
	case d.ACP != nil:
		return d.beginACP(req, compiled), nil
	case len(d.Headless) == 0:
		return harness.Launch{}, errors.New(`it has no "headless" command line; add one in fleet.json`)
	}
	args, used, promptFile := d.fill(d.Headless, req)
	l := harness.Launch{Args: args, TTY: d.TTY, Decoder: &output{events: compiled.events, answer: proc.Tail{Max: 1 << 20}}}
	switch {
	case used["{prompt_file}"]:
		l.Files = map[string]string{promptFile: req.Prompt}
	case !used["{prompt}"]:
		l.Stdin = req.Prompt
	}
	return l, nil
}

// State reads "writable".
func (d *Adapter) State(*harness.Harness) (grants []confine.Grant) {
	for _, template := range d.Writable {
		if path := expandPath(template); path != "" {
			grants = append(grants, confine.Grant{Access: confine.Dir, Path: filepath.Clean(path)})
		}
	}
	return grants
}

// expandPath fills in ~, and variables as the shell would: ${NAME:-DEFAULT}.
func expandPath(template string) string {
	return home.Expand(os.Expand(template, func(variable string) string {
		name, standard, _ := strings.Cut(variable, ":-")
		return cmp.Or(os.Getenv(name), standard)
	}))
}

// fill returns the arguments that a command line template gives for a request.
func (d *Adapter) fill(template home.Argv, req harness.Request) (args []string, used map[string]bool, promptFile string) {
	argv := template[1:]
	switch req.Permissions {
	case model.ReadOnly:
		argv = slices.Concat(argv, d.ReadOnly)
	case model.Bypass:
		argv = slices.Concat(argv, d.Bypass)
	}
	if req.Session != "" {
		argv = slices.Concat(argv, d.Resume)
	}
	promptFile = filepath.Join(req.Scratch, "prompt.md")
	values := d.values(req)
	maps.Copy(values, map[string]string{"{session}": req.Session, "{prompt}": req.Prompt, "{prompt_file}": promptFile})
	args, used = expand(argv, values)
	return args, used, promptFile
}

// values returns the placeholders that any of the definition's templates may have.
func (d *Adapter) values(req harness.Request) map[string]string {
	values := map[string]string{"{model}": req.Model, "{effort}": req.Effort}
	if d.ACP != nil { // In another definition these may be a shell's, as in "${dir}".
		maps.Copy(values, map[string]string{
			"{dir}": req.Dir, "{scratch}": req.Scratch,
			"{trusted}": strconv.FormatBool(!req.Isolated), "{permissions}": string(cmp.Or(req.Permissions, model.Edit)),
		})
	}
	return values
}

var placeholder = wire.Lazy(`\{[a-z_]+\}`)

// expand fills a template in one pass, so that a value that looks like a placeholder stays text.
func expand(argv home.Argv, values map[string]string) (args []string, used map[string]bool) {
	used = map[string]bool{}
	for _, group := range argv {
		words, keep := make([]string, len(group)), true
		for i, word := range group {
			words[i] = placeholder().ReplaceAllStringFunc(word, func(name string) string {
				value, known := values[name]
				if !known {
					return name
				}
				used[name] = true
				keep = keep && value != ""
				return value
			})
		}
		if keep {
			args = append(args, words...)
		}
	}
	return args, used
}

func mentions(argv home.Argv, placeholder string) bool {
	_, used := expand(argv, map[string]string{placeholder: ""})
	return used[placeholder]
}
