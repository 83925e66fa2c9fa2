package main

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"os"
	"strings"

	"fleetkit/lib/cli"
	"fleetkit/lib/fault"
	"fleetkit/lib/lane"
	"fleetkit/lib/lane/remote"
	"fleetkit/lib/steer"
	"fleetkit/lib/task"
	"fleetkit/lib/tmux"
	"fleetkit/lib/view/terminal"
)

type attach struct {
	ID string `arg:"" help:"The task's id."`
}

func (*attach) Help() string {
	return `Inside the same tmux server, it switches to the window. A run in the foreground or on a lane has no window here: its dialog is shown in this terminal, until you have answered it.

Examples:

  control attach fix-login`
}

// endOfScreen follows each screen that a lane sends.
const endOfScreen = '\x00'

func (c *attach) Run(ctx context.Context, app *cli.App) error {
	app.NotAStage()
	if p, _ := remote.Find(app.Home, c.ID); p != nil {
		return c.answerOnLane(ctx, app, p)
	}
	t, err := app.Store().Load(c.ID)
	switch {
	case err != nil:
		return err
	case t.Run.Mode == task.Headless:
		return fault.Refuse(fault.NoWindow, "%s is a headless run, so it has no window; see control peek or control logs -f", t.ID)
	case t.Run.Mode == task.Foreground, app.Forwarded():
		return c.answerHere(ctx, app, t)
	case !t.Run.Supervised || t.Run.State.Ended():
		return fault.Fail(fault.NoWindow, "%s is %s, so it has no window now; control relaunch %[1]s opens one, once it has a slot", t.ID, t.Run.State)
	}
	return tmux.Place(*t.Run.Window).Attach()
}

func (c *attach) answerHere(ctx context.Context, app *cli.App, t *task.Task) error {
	if !t.Run.ShowsDialog() {
		return fault.Refuse(fault.NoWindow, "%s shows no dialog, and has no window here; see control peek or control logs -f", t.ID)
	}
	if err := app.Caller().Permit("answer a dialog of", t); err != nil {
		return err
	}
	answer := func(ctx context.Context, keys io.Reader, show func(string)) error {
		return steer.AnswerDialog(ctx, app.Store(), t, keys, show)
	}
	if app.Forwarded() {
		return answer(ctx, os.Stdin, func(screen string) { fmt.Fprintf(app, "%s%c", screen, endOfScreen) })
	}
	return terminal.Mirror(ctx, t.ID, answer)
}

// answerOnLane runs this command on the lane, with the keys as its input and the screens as its output.
func (c *attach) answerOnLane(ctx context.Context, app *cli.App, p *remote.Pointer) error {
	l, err := p.Lane(app.Lanes())
	if err != nil {
		return err
	}
	var exit int
	var said strings.Builder
	err = terminal.Mirror(ctx, l.Name+":"+c.ID, func(ctx context.Context, keys io.Reader, show func(string)) (err error) {
		screens, output := io.Pipe()
		go func() {
			defer output.Close()
			exit, err = l.Run(ctx, lane.Call{Argv: []string{"control", "attach", c.ID}, Key: "attach", Stdin: keys, Stdout: output, Stderr: &said})
		}()
		for sent := bufio.NewReader(screens); ; {
			screen, end := sent.ReadString(endOfScreen)
			if end != nil {
				return err
			}
			show(screen)
		}
	})

	// What the lane has said would have been lost with the screen.
	fmt.Fprint(os.Stderr, cli.Plain(said.String()))
	app.Exit(exit)
	return err
}
