package terminal

import (
	"context"
	"io"
	"os"
	"os/signal"
	"syscall"

	"github.com/charmbracelet/x/ansi"
	"golang.org/x/term"

	"fleetkit/lib/fault"
	"fleetkit/lib/view"
)

// Watch shows a fleet on out, live, until ctx ends or the person leaves. It leaves the terminal
// as it found it.
func Watch(ctx context.Context, source *view.Source, out *os.File, level view.Level) error {
	tty, err := os.Open("/dev/tty") // Stdin may belong to a script, so keys are not read from it.
	if err != nil || !term.IsTerminal(int(out.Fd())) {
		return fault.Refuse(fault.NoTerminal, "control watch needs a terminal; use control status, or over ssh pass -t")
	}
	defer tty.Close()
	was, err := term.MakeRaw(int(tty.Fd()))
	if err != nil {
		return err
	}
	defer func() { _ = term.Restore(int(tty.Fd()), was) }() // This fails only if the terminal has gone.
	// Without wrapping, a character that is wider here than we think spoils only its own line.
	_, _ = io.WriteString(out, ansi.SetModeAltScreenSaveCursor+ansi.HideCursor+ansi.ResetModeAutoWrap)
	defer func() {
		_, _ = io.WriteString(out, ansi.SetModeAutoWrap+ansi.ShowCursor+ansi.ResetModeAltScreenSaveCursor)
	}()

	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	resized := make(chan os.Signal, 1)
	signal.Notify(resized, syscall.SIGWINCH)
	defer signal.Stop(resized)
	w := &watch{fleet: source.Fleet(), level: level}
	keys := readKeys(ctx, tty)
	fleets := follow(ctx, source, w.fleet.Serial)
	var shown []string
	for {
		screen := Measure(out)
		frame := w.draw(screen)
		if _, err := io.WriteString(out, repaint(shown, frame, screen)); err != nil {
			return err
		}
		shown = frame
		select {
		case w.fleet = <-fleets:
		case <-resized:
			shown = nil
		case key, ok := <-keys:
			if !ok || w.press(key, screen) {
				return nil
			}
		case <-ctx.Done():
			return nil
		}
	}
}

func follow(ctx context.Context, source *view.Source, seen int) <-chan *view.Fleet {
	fleets := make(chan *view.Fleet)
	go func() {
		for {
			f := source.Next(ctx, seen)
			select {
			case fleets <- f:
				seen = f.Serial
			case <-ctx.Done():
				return
			}
		}
	}()
	return fleets
}

// readKeys delivers each character or escape sequence that is typed.
func readKeys(ctx context.Context, tty io.Reader) <-chan string {
	keys := make(chan string)
	go func() {
		defer close(keys)
		buf := make([]byte, 256)
		for {
			n, err := tty.Read(buf)
			if err != nil {
				return
			}
			for typed := string(buf[:n]); typed != ""; {
				key, _, size, _ := ansi.DecodeSequence(typed, ansi.NormalState, nil)
				select {
				case keys <- key:
					typed = typed[max(size, 1):]
				case <-ctx.Done():
					return
				}
			}
		}
	}()
	return keys
}
