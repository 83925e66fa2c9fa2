package terminal

import (
	"fmt"
	"math/rand/v2"
	"regexp"
	"strings"
	"testing"
	"unicode"

	"github.com/charmbracelet/x/ansi"

	"fleetkit/lib/model"
	"fleetkit/lib/task"
	"fleetkit/lib/view"
)

func randomFleet(random *rand.Rand) *view.Fleet {
	pieces := []string{"word", " ", "日本語", "👩‍💻", "e\u0301", "\n", "\t", "\r", "\x1b[2J", "\x1b]0;x\a", "\x1b", "\u009b", "\u202e"}
	text := func() (s string) {
		for range random.IntN(40) {
			s += pieces[random.IntN(len(pieces))]
		}
		return s
	}
	states := []task.State{task.Working, task.Working, task.Queued, task.Blocked, task.Failed, task.Finished}
	f := &view.Fleet{}
	for i := range random.IntN(60) {
		t := &task.Task{}
		t.ID = fmt.Sprint(i, strings.Repeat("x", random.IntN(62)))
		t.Brief = text()
		t.Route = &task.Route{Reason: text()}
		t.Run = &task.Run{State: states[random.IntN(len(states))], Since: task.Now(), Reason: text(), Answer: text()}
		t.Run.Activity = text()
		t.Run.Attempts = []task.Attempt{{Member: model.Member{Model: "m", Role: text()}, ServedModel: text()}}
		r := view.NewRun(t)
		f.Runs = append(f.Runs, r)
		if r.Need != nil {
			f.Needs = append(f.Needs, *r.Need)
		}
	}
	return f
}

// Whatever the records hold and whatever is typed, a frame fits its screen, holds no escape
// sequence but our colours, and has the chosen run in sight.
func TestFramesFit(t *testing.T) {
	random, colour := rand.New(rand.NewPCG(1, 2)), regexp.MustCompile("\x1b\\[[0-9]*m")
	keys := []string{"j", "j", "k", " ", "b", "G", "g", "\r", "l", "\x1b"}
	for range 80 {
		screen := Screen{Width: 1 + random.IntN(180), Height: 1 + random.IntN(60), Colour: true}
		w := &watch{fleet: randomFleet(random), level: view.Info}
		for range 6 {
			frame := w.draw(screen)
			if len(frame) != screen.Height {
				t.Fatalf("%d lines on %+v", len(frame), screen)
			}
			for _, line := range frame {
				if bare := colour.ReplaceAllString(line, ""); strings.ContainsFunc(bare, unicode.IsControl) || ansi.StringWidth(bare) > screen.Width {
					t.Fatalf("on %+v: %q", screen, line)
				}
			}
			all := strings.Join(frame, "\n")
			if screen.Width >= 58 && screen.Height >= 20 && len(w.fleet.Runs) > 0 && !w.open && !strings.Contains(all, "›") {
				t.Fatalf("on %+v the chosen run is out of sight:\n%s", screen, all)
			}
			w.press(keys[random.IntN(len(keys))], screen)
		}
	}
}

func TestRepaintTouchesOnlyWhatDiffers(t *testing.T) {
	got := repaint([]string{"same", "older", "same"}, []string{"same", "new", "same", "filled"}, Screen{Width: 6})
	if want := "\x1b[2Hnew\x1b[K\x1b[4Hfilled"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestLongCommandsCanBePasted(t *testing.T) {
	command, s := "control send "+strings.Repeat("x", 64)+" 'ANSWER'", &sheet{Screen: Screen{Width: 58}}
	s.command(command)
	if got := strings.ReplaceAll(s.String(), "\\\n", ""); got != "  $ "+command+"\n" {
		t.Errorf("got %q", s.lines)
	}
}
