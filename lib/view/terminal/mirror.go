package terminal

import (
	"bytes"
	"context"
	"io"
	"os"
	"strings"

	"github.com/charmbracelet/x/ansi"
	"golang.org/x/term"

	"fleetkit/lib/fault"
	"fleetkit/lib/view"
)

// Mirror lends the terminal to a screen that is drawn somewhere else. relay is given the person's keys and a
// way to show each screen, which is plain text. Ctrl-C is not passed on, and ends relay's context.
func Mirror(ctx context.Context, title string, relay func(ctx context.Context, keys io.Reader, show func(screen string)) error) error {
	t := openTTY(os.Stdout)
	if t == nil {
		return fault.Refuse(fault.NoTerminal, "a dialog is answered on a terminal, and this is none; control peek shows it")
	}
	defer t.release()
	if err := t.take(); err != nil {
		return err
	}
	ctx, leave := context.WithCancel(ctx)
	defer leave()
	show := func(screen string) {
		lines := strings.Split(view.Plain(screen), "\n")

		// A dialog is at the foot of its screen, which may be taller than this one.
		if _, rows, err := term.GetSize(int(t.out.Fd())); err == nil && rows > 1 {
			lines = lines[max(0, len(lines)-(rows-1)):]
		}
		heading := title + " · your keys go to it · Ctrl-C leaves\r\n"
		_ = t.write(ansi.CursorHomePosition + ansi.EraseEntireScreen + heading + strings.Join(lines, "\r\n")) // Reading notices a terminal that has gone.
	}
	err := relay(ctx, untilCtrlC{t.in, leave}, show)
	if ctx.Err() != nil {
		return nil
	}
	return err
}

// untilCtrlC reads keys, and calls leave at a Ctrl-C or when there are no more.
type untilCtrlC struct {
	keys  io.Reader
	leave func()
}

func (r untilCtrlC) Read(p []byte) (int, error) {
	n, err := r.keys.Read(p)
	if err != nil || bytes.IndexByte(p[:n], ansi.ETX) >= 0 {
		r.leave()
		return 0, io.EOF
	}
	return n, nil
}
