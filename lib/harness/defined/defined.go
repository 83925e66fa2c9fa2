// Package defined drives the CLIs that are known only by command lines: those in fleet.json, and those in others.json.
package defined

import (
	"cmp"
	"errors"
	"fmt"
	"path/filepath"
	"regexp"
	"slices"

	"github.com/go-json-experiment/json"

	"fleetkit/lib/harness"
	"fleetkit/lib/harness/wire"
	"fleetkit/lib/home"
	"fleetkit/lib/jq"
	"fleetkit/lib/model"
	"fleetkit/lib/proc"
)

// Adapter runs a CLI from the templates of its definition.
type Adapter struct {
	home.Harness
	events        *jq.Query
	idle, blocked *regexp.Regexp
}

// New checks a definition, and makes a harness of it.
func New(name string, def home.Harness) (*harness.Harness, error) {
	argv := slices.Concat(def.Headless, def.Interactive)
	if len(argv) == 0 || len(argv[0]) != 1 {
		return nil, errors.New(`give "headless" or "interactive": an array that starts with the program`)
	}
	if len(def.Interactive) > 0 && !slices.Equal(def.Interactive[0], argv[0]) {
		return nil, fmt.Errorf(`"headless" starts with %q and "interactive" with %q, but a harness is one program; define two, or wrap both in a script`,
			argv[0], def.Interactive[0])
	}
	d := &Adapter{Harness: def}
	var err error
	d.idle, err = screenPattern("idle", def.Idle)
	if err != nil {
		return nil, err
	}
	d.blocked, err = screenPattern("blocked", def.Blocked)
	if err != nil {
		return nil, err
	}
	if def.Events != "" {
		d.events, err = jq.Compile(def.Events)
		if err != nil {
			return nil, err
		}
	}
	return &harness.Harness{
		Name:    name,
		Command: cmp.Or(def.Command, argv[0][0]),
		Traits:  harness.Traits{Resumes: def.Resume != nil, CountsTokens: d.events != nil, CountsUSD: d.events != nil},
		Adapter: d,
	}, nil
}

var (
	_ harness.Interactive = (*Adapter)(nil)
	_ harness.ScreenOnly  = (*Adapter)(nil)
)

// Begin fills in the headless command line.
func (d *Adapter) Begin(req harness.Request) (harness.Launch, error) {
	if len(d.Headless) == 0 {
		return harness.Launch{}, errors.New(`it has no "headless" command line; add one in fleet.json`)
	}
	args, used, promptFile := d.fill(d.Headless, req)
	l := harness.Launch{Args: args, TTY: d.TTY, Decoder: &output{events: d.events, answer: proc.Tail{Max: 1 << 20}}}
	switch {
	case used["{prompt_file}"]:
		l.Files = map[string]string{promptFile: req.Prompt}
	case !used["{prompt}"]:
		l.Stdin = req.Prompt
	}
	return l, nil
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
	args, used = expand(argv, map[string]string{
		"{model}": req.Model, "{effort}": req.Effort, "{session}": req.Session,
		"{prompt}": req.Prompt, "{prompt_file}": promptFile,
	})
	return args, used, promptFile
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

// output reads stdout as the answer, or through the harness's events expression.
type output struct {
	events *jq.Query
	answer proc.Tail
}

func (o *output) Decode(line []byte) []model.Event {
	if o.events == nil {
		return o.keep(model.Event{Kind: model.Text, Text: string(line)})
	}
	results, err := o.events.Filter(line)
	if err != nil {
		return []model.Event{{Kind: model.Notice, Text: string(line)}}
	}
	var events []model.Event
	for _, result := range results {
		var e model.Event
		if err := json.Unmarshal(result, &e); err != nil {
			e = model.Event{Kind: model.Notice, Text: fmt.Sprintf("the events expression gave %s, which is no event", result)}
		}
		events = append(events, o.keep(e)...)
	}
	return events
}

func (o *output) keep(e model.Event) []model.Event {
	switch e.Kind {
	case model.Text:
		fmt.Fprintln(&o.answer, e.Text)
	case model.TurnEnd:
		e.Text = cmp.Or(e.Text, o.answer.String())
	}
	return []model.Event{e}
}

func (o *output) Exited(status int, stderr string) model.Event {
	if status != 0 {
		return wire.ExitFailure(status, stderr)
	}
	return model.Event{Kind: model.TurnEnd, Text: o.answer.String()}
}
