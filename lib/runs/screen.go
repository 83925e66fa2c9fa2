package runs

import (
	"os"
	"strings"
	"syscall"

	"fleetkit/lib/disk"
)

// An interactive run's screen is kept in a file, so that it can be seen from anywhere, and
// after the window has gone. It changes many times a second, so it is overwritten in place,
// and a NUL marks its end.

// ShowScreen stores a run's screen. A failure costs only the view.
func (s Store) ShowScreen(id, screen string) {
	if f, err := disk.Open(s.Dir(id, "screen"), os.O_WRONLY); err == nil {
		_, _ = f.WriteString(screen + "\x00")
		f.Close()
	}
}

// Screen returns a run's latest screen, if it has had one.
func (s Store) Screen(id string) (screen string, ok bool) {
	data, _ := os.ReadFile(s.Dir(id, "screen"))
	screen, _, ok = strings.Cut(string(data), "\x00")
	return screen, ok
}

// ListenForKeys returns what a person types for an interactive run from outside its terminal.
func (s Store) ListenForKeys(id string) (*os.File, error) { return listenAt(s.Dir(id, "keys")) }

// Keyboard returns the other end of ListenForKeys. It fails if nobody listens.
func (s Store) Keyboard(id string) (*os.File, error) {
	return os.OpenFile(s.Dir(id, "keys"), os.O_WRONLY|syscall.O_NONBLOCK, 0)
}
