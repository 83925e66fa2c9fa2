package harness

import (
	"cmp"
	"errors"
	"fmt"
	"path/filepath"
	"regexp"
	"slices"

	"github.com/go-json-experiment/json"

	"fleetkit/lib/home"
	"fleetkit/lib/jq"
	"fleetkit/lib/model"
	"fleetkit/lib/proc"
)

// defined is a harness described by templates in fleet.json.
type defined struct {
	home.Harness
	events        *jq.Query
	idle, blocked *regexp.Regexp
}

func define(name string, def home.Harness) (*Harness, error) {
	argv := slices.Concat(def.Headless, def.Interactive)
	if len(argv) == 0 || len(argv[0]) != 1 {
		return nil, errors.New(`give "headless" or "interactive": an array that starts with the program`)
	}
	if len(def.Interactive) > 0 && !slices.Equal(def.Interactive[0], argv[0]) {
		return nil, fmt.Errorf(`"headless" starts with %q and "interactive" with %q, but a harness is one program; define two, or wrap both in a script`,
			argv[0], def.Interactive[0])
	}
	d := &defined{Harness: def}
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
	return &Harness{
		Name:    name,
		Command: cmp.Or(def.Command, argv[0][0]),
		Traits:  Traits{Resumes: def.Resume != nil, CountsTokens: d.events != nil, CountsUSD: d.events != nil},
		adapter: d,
	}, nil
}

func (d *defined) begin(req Request) (launch, error) {
	if len(d.Headless) == 0 {
		return launch{}, errors.New(`it has no "headless" command line; add one in fleet.json`)
	}
	args, used, promptFile := d.fill(d.Headless, req)
	l := launch{args: args, tty: d.TTY, decoder: &definedOutput{events: d.events, answer: proc.Tail{Max: 1 << 20}}}
	switch {
	case used["{prompt_file}"]:
		l.files = map[string]string{promptFile: req.Prompt}
	case !used["{prompt}"]:
		l.stdin = req.Prompt
	}
	return l, nil
}

// fill returns the arguments that a command line template gives for a request.
func (d *defined) fill(template home.Argv, req Request) (args []string, used map[string]bool, promptFile string) {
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

var placeholder = lazy(`\{[a-z_]+\}`)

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

// definedOutput reads stdout as the answer, or through the harness's events expression.
type definedOutput struct {
	events *jq.Query
	answer proc.Tail
}

func (o *definedOutput) decode(line []byte) []model.Event {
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

func (o *definedOutput) keep(e model.Event) []model.Event {
	switch e.Kind {
	case model.Text:
		fmt.Fprintln(&o.answer, e.Text)
	case model.TurnEnd:
		e.Text = cmp.Or(e.Text, o.answer.String())
	}
	return []model.Event{e}
}

func (o *definedOutput) exited(status int, stderr string) model.Event {
	if status != 0 {
		return exitFailure(status, stderr)
	}
	return model.Event{Kind: model.TurnEnd, Text: o.answer.String()}
}
