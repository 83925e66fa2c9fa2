// Package cli is what the six binaries share: flags, the task stream, --jq, and the way
// errors become exit codes.
//
// Stdout carries only data, and every message goes to stderr. A stage is a command whose stdout
// is a stream of tasks. It writes a failed task on with its error, and passes on one that comes
// with an error, so the last command of a pipeline sees every failure. The exit code is the worst
// of all outcomes. A signal cancels the command's context first, so that the command can end the
// processes that it started before this one exits.
package cli

import (
	"context"
	"errors"
	"os"
	"os/signal"
	"reflect"
	"strings"
	"sync"
	"syscall"
	"time"

	"github.com/alecthomas/kong"

	"fleetkit/lib/fault"
	"fleetkit/lib/home"
	"fleetkit/lib/jq"
	"fleetkit/lib/lane"
)

// Globals are the flags of every binary.
type Globals struct {
	Home    string           `help:"The fleet's home (default: FLEET_HOME, else FM_HOME, else ~/.fleet)." placeholder:"DIR"`
	JQ      string           `name:"jq" help:"Print the results of a jq expression in place of each JSON line." placeholder:"EXPR"`
	Version kong.VersionFlag `help:"Print the version."`
}

func (g *Globals) globals() *Globals { return g }

// Program describes one binary.
type Program struct {
	Name string
	Help string // a summary, then examples
	// Stage says that stdout feeds a pipeline, so a failure of the whole program is written there too.
	Stage bool
	// Markdown is given by each program that reads tasks. The others start sooner without its parsers.
	Markdown MarkdownReader
	// Grammar is a kong struct that embeds Globals. A command's Run takes a context.Context and an *App.
	Grammar interface{ globals() *Globals }
}

// signalled is the cause of a context that a signal, or a closed pipe, has ended.
type signalled syscall.Signal

func (s signalled) Error() string { return "ended by signal: " + syscall.Signal(s).String() }

// exit ends the process. After Ctrl-C it dies of the signal, or a shell would go on with its loop.
func (s signalled) exit() {
	if syscall.Signal(s) == syscall.SIGINT && syscall.Kill(os.Getpid(), syscall.SIGINT) == nil {
		time.Sleep(time.Second)
	}
	os.Exit(128 + int(s))
}

// Main runs the program and exits.
func (p Program) Main() {
	ctx, cancel := context.WithCancelCause(context.Background())
	app := &App{name: p.Name, stage: p.Stage, markdown: p.Markdown, cancel: cancel}

	err := p.run(ctx, app)
	if sig, ok := errors.AsType[signalled](context.Cause(ctx)); ok {
		sig.exit()
	}
	if err != nil {
		app.Abort(err)
	}
	os.Exit(app.exit)
}

// cancelOnSignal calls cancel at the first signal that asks the program to end. The function that
// it returns stops listening, and waits for a signal that is already on its way. That matters
// because Ctrl-C also ends a command's input, and the command may notice that first.
func cancelOnSignal(cancel context.CancelCauseFunc) (stopListening func()) {
	// SIGPIPE must not end the program, since writing to a harness that has exited raises it too.
	// A closed stdout is noticed by the write that meets it.
	signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE)

	signals := make(chan os.Signal, 1)
	for _, sig := range []os.Signal{syscall.SIGINT, syscall.SIGTERM, syscall.SIGHUP} {
		if !signal.Ignored(sig) { // A signal that nohup has turned off stays off.
			signal.Notify(signals, sig)
		}
	}
	restoreDefault := sync.OnceFunc(func() { signal.Stop(signals) })
	done := make(chan struct{})
	go func() {
		defer close(done)
		for sig := range signals {
			if sig == syscall.SIGINT && lent.Load() > 0 {
				continue
			}
			restoreDefault() // A second signal ends the program at once.
			cancel(signalled(sig.(syscall.Signal)))
			return
		}
	}()
	return func() {
		restoreDefault()
		close(signals)
		<-done
	}
}

// Direct runs a command that was given no flags and starts no process, and exits. It is for
// commands that scripts call in loops: the parser and the signal handling are half of their time.
func (p Program) Direct(run func(*App) error) {
	app := &App{name: p.Name, cancel: func(error) {}}
	var err error
	app.Home, err = home.Find("")
	if err == nil {
		err = run(app)
	}
	if err != nil {
		app.Report(err)
	}
	os.Exit(app.exit)
}

// grammarFor leaves out all verbs but the one that the arguments begin with, if they do. Building a
// parser for them all would be a third of the time that a command takes to start.
func (p Program) grammarFor(args []string) (grammar any, verb kong.Option) {
	for field, value := range reflect.ValueOf(p.Grammar).Elem().Fields() {
		_, isVerb := field.Tag.Lookup("cmd")
		if isVerb && len(args) > 0 && args[0] == strings.ToLower(field.Name) && field.Tag.Get("name") == "" {
			return p.Grammar.globals(), kong.DynamicCommand(args[0], field.Tag.Get("help"), "", value.Addr().Interface())
		}
	}
	return p.Grammar, kong.OptionFunc(func(*kong.Kong) error { return nil })
}

func (p Program) run(ctx context.Context, app *App) error {
	grammar, verb := p.grammarFor(os.Args[1:])
	parser, err := kong.New(grammar, verb,
		kong.Name(p.Name), kong.Description(p.Help), kong.Vars{"version": p.Name + " " + Version},
		kong.ConfigureHelp(kong.HelpOptions{Compact: true, NoExpandSubcommands: true}),
		kong.BindTo(ctx, (*context.Context)(nil)), kong.Bind(app, p.Grammar.globals()))
	if err != nil {
		return err
	}
	if asked, err := p.describe(app, parser.Model.Node, os.Args[1:]); asked {
		return err
	}
	command, err := parser.Parse(os.Args[1:])
	if err != nil {
		return fault.Refuse(fault.Usage, "%v; see %s --help", err, p.Name)
	}
	app.command = command
	flags := p.Grammar.globals()
	if flags.JQ != "" {
		app.jq, err = jq.Compile(flags.JQ)
		if err != nil {
			return err
		}
	}
	app.Home, err = home.Find(flags.Home)
	if err != nil {
		return err
	}
	app.forwarding.key = lane.Key()
	app.forwarding.caller = lane.Caller()

	// Listening starts threads, for which help and completion should not wait.
	stopListening := cancelOnSignal(app.cancel)
	defer stopListening()
	defer app.closeOutput()
	defer app.awaitLanes(ctx)
	return command.Run()
}

// Interrupted reports whether ctx was ended by Ctrl-C.
func Interrupted(ctx context.Context) bool {
	return errors.Is(context.Cause(ctx), signalled(syscall.SIGINT))
}
