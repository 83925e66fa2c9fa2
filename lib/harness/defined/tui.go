package defined

import (
	"cmp"
	"errors"

	"fleetkit/lib/harness"
)

// ResumesOnScreen reports whether the interactive command line can continue a conversation, whose id may not be known.
func (d *Adapter) ResumesOnScreen(named bool) bool {
	return d.Resume != nil && (named || !mentions(d.Resume, "{session}"))
}

// BeginInteractive fills in the interactive command line.
func (d *Adapter) BeginInteractive(_ *harness.Harness, req harness.Request, _ bool) (harness.TerminalLaunch, error) {
	if len(d.Interactive) == 0 {
		return harness.TerminalLaunch{}, errors.New(`it has no "interactive" command line; add one in fleet.json`)
	}
	compiled, err := d.compiled()
	if err != nil {
		return harness.TerminalLaunch{}, err
	}
	prompt := req.Prompt
	if !harness.FitsArgument(prompt) {
		req.Prompt = "" // which drops {prompt}, so that it is pasted
	}
	args, used, file := d.fill(d.Interactive, req)
	inArguments := used["{prompt}"] && req.Prompt != ""
	told := prompt != "" && (used["{prompt_file}"] || inArguments)
	files := d.files(req)
	files[file] = prompt
	return harness.TerminalLaunch{
		Args: args, Files: files, Told: told, Interrupt: cmp.Or(d.Interrupt, harness.Escape),
		Observer: harness.NewScreenReader(compiled.idle, compiled.blocked, req.Session, told),
	}, nil
}
