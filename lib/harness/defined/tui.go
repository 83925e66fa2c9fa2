package defined

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"

	"fleetkit/lib/harness"
)

// ResumesUnnamed reports whether the harness can continue its last conversation without an id.
func (d *Adapter) ResumesUnnamed() bool {
	_, used := expand(d.Resume, map[string]string{"{session}": ""})
	return d.Resume != nil && !used["{session}"]
}

func (d *Adapter) BeginInteractive(_ *harness.Harness, req harness.Request, _ bool) (harness.TerminalLaunch, error) {
	if len(d.Interactive) == 0 {
		return harness.TerminalLaunch{}, errors.New(`it has no "interactive" command line; add one in fleet.json`)
	}
	prompt := req.Prompt
	if !harness.FitsArgument(prompt) {
		req.Prompt = "" // which drops {prompt}, so that it is pasted
	}
	args, used, file := d.fill(d.Interactive, req)
	inArguments := used["{prompt}"] && req.Prompt != ""
	told := prompt != "" && (used["{prompt_file}"] || inArguments)
	return harness.TerminalLaunch{
		Args: args, Files: map[string]string{file: prompt}, Told: told, Interrupt: cmp.Or(d.Interrupt, harness.Escape),
		Observer: harness.NewScreenReader(d.idle, d.blocked, req.Session, told),
	}, nil
}

// screenPattern compiles an optional pattern for a screen.
func screenPattern(key, text string) (*regexp.Regexp, error) {
	if text == "" {
		return nil, nil
	}
	pattern, err := regexp.Compile(text)
	if err != nil {
		err = fmt.Errorf("%s: %w; write a regular expression in RE2 syntax", key, err)
	}
	return pattern, err
}
