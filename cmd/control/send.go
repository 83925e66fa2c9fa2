package main

import (
	"context"
	"io"
	"os"
	"slices"
	"strings"

	"fleetkit/lib/cli"
	"fleetkit/lib/fault"
	"fleetkit/lib/jsonx"
	"fleetkit/lib/steer"
	"fleetkit/lib/task"
	"fleetkit/lib/view/terminal"
)

type send struct {
	Raw  bool     `help:"Type it as it is, so that an interactive harness takes a leading / or ! for a command."`
	ID   string   `arg:"" help:"The task's id."`
	Text []string `arg:"" optional:"" passthrough:"" help:"The message (default: stdin)."`
	terminal.Form
}

func (*send) Help() string {
	return `The message is stored first. A live worker gets it at once where its harness allows; otherwise it starts the next turn.
sent.state in the output is delivered or queued.

Examples:

  control send fix-login "Use the existing retry helper"
  control send fix-login < review.md
  control send --raw fix-login /compact`
}

func (c *send) Run(ctx context.Context, app *cli.App) error {
	text, err := c.message()
	if err != nil {
		return err
	}
	if away, err := app.Follow(ctx, c.ID, strings.NewReader(text)); away {
		return err
	}
	app.WarnOfSandbox()
	message := task.Message{Text: text, Raw: c.Raw, Key: app.CallKey(), ByPerson: app.Caller().On(c.ID) == task.Person}
	t, sent, err := steer.Send(ctx, app.Queue(), c.ID, message)
	if t == nil || sent.State == "" {
		return err
	}
	t.Sent = &sent
	if sent.State == task.MessageQueued && err == nil && !app.ForPerson() {
		app.Notice("%s: the message is queued, and is delivered as soon as the agent can take it", t.ID)
	}
	app.Emit(t, err)
	return nil
}

func (c *send) message() (string, error) {
	if len(c.Text) > 0 && c.Text[0] == "--" {
		c.Text = c.Text[1:]
	} else if i := slices.IndexFunc(c.Text, isOurFlag); i >= 0 {
		return "", fault.Refuse(fault.Usage, "%s comes after the message; put it before the id, or put -- before a message that holds it", c.Text[i])
	}
	text := strings.Join(c.Text, " ")
	if len(c.Text) == 0 && !cli.IsTerminal(os.Stdin) {
		data, err := io.ReadAll(io.LimitReader(jsonx.TextReader(os.Stdin), jsonx.MaxTask+1))
		if err != nil {
			return "", err
		}
		if len(data) > jsonx.MaxTask {
			return "", jsonx.TooLarge("the message", jsonx.MaxTask)
		}
		text = strings.TrimRight(string(data), "\r\n")
	}
	if strings.TrimSpace(text) == "" {
		return "", fault.Refuse(fault.Usage, "the message is empty; give it after the id, or on stdin")
	}
	return text, nil
}

// isOurFlag finds a flag that would otherwise be sent to the agent, since a message may start with a dash.
func isOurFlag(word string) bool {
	name, _, _ := strings.Cut(word, "=")
	return name == "--raw" || name == "--home" || name == "--jq"
}
