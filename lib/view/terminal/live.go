package terminal

import (
	"context"
	"fmt"
	"os"
	"os/signal"
	"slices"
	"syscall"

	"fleetkit/lib/fault"
	"fleetkit/lib/review"
	"fleetkit/lib/view"
)

// Live is what control watch and control review are given.
type Live struct {
	Source *view.Source
	Desk   *review.Desk
	Out    *os.File

	Narrow      func(*view.Fleet) *view.Fleet // This leaves out what is not selected, if it is set.
	SurveyLanes func()                        // This brings the source's lanes up to date.
}

// page is the part of the screen above the keys that act on a task.
type page interface {
	show(*view.Fleet)
	draw(Screen) []string
	press(key string, screen Screen) (quit bool)
	// subject is the task that those keys act on, if there is one.
	subject() (review.Item, bool)
}

// Watch shows a fleet until ctx ends or the person leaves. It leaves the terminal as it found it.
func (l Live) Watch(ctx context.Context, level view.Level) error {
	return l.run(ctx, func(*session) page { return &watch{level: level} })
}

// Review steps through what needs a person, until all has been dealt with or skipped.
func (l Live) Review(ctx context.Context) error {
	return l.run(ctx, func(s *session) page { return s.review() })
}

func (l Live) run(ctx context.Context, first func(*session) page) error {
	t := openTTY(l.Out)
	if t == nil {
		return fault.Refuse(fault.NoTerminal, "this needs a terminal; use control status, or over ssh pass -t")
	}
	defer t.in.Close()
	s := &session{Live: l, tty: t, unsent: map[draft][]string{}, busy: map[string]string{}, results: make(chan result)}
	s.pages = []page{first(s)}
	err := t.take()
	if err == nil {
		err = s.loop(ctx)
	}
	t.release()
	s.conclude()
	return err
}

// session is one live view, from its first frame to its last.
type session struct {
	Live
	tty   *tty
	pages []page // The last is shown.
	fleet *view.Fleet
	shown []string

	sight    sight
	question *question
	unsent   map[draft][]string
	pasting  bool
	busy     map[string]string // the name of the action under way, by the key of its item
	results  chan result
	log      []label // what has come of each action
	latest   label   // the last of those, or why a key has done nothing
}

func (s *session) page() page { return s.pages[len(s.pages)-1] }

func (s *session) show(f *view.Fleet) {
	if s.fleet != nil && f.Serial < s.fleet.Serial {
		return // An action has read a later one meanwhile.
	}
	if s.Narrow != nil {
		f = s.Narrow(f)
	}
	s.fleet = f
	for _, p := range s.pages {
		p.show(f)
	}
	if s.sight.known.Key == "" {
		s.turn() // No key is on its way to an empty screen.
	}
}

func (s *session) loop(ctx context.Context) error {
	following, stop := context.WithCancel(ctx)
	defer stop()
	resized := make(chan os.Signal, 1)
	signal.Notify(resized, syscall.SIGWINCH)
	defer signal.Stop(resized)
	s.show(s.Source.Fleet())
	fleets := follow(following, s.Source, s.fleet.Serial)
	for s.closeFinishedReview(); len(s.pages) > 0; s.closeFinishedReview() {
		if err := s.paint(); err != nil {
			return err
		}
		select {
		case f := <-fleets:
			s.show(f)
		case r := <-s.results:
			s.finish(r)
		case <-resized:
			s.shown = nil
		case text, ok := <-s.tty.typed():
			if !ok {
				return nil
			}
			if err := s.hear(ctx, s.tty.heard(text)); err != nil {
				return err
			}
		case <-ctx.Done():
			return nil
		}
	}
	return nil
}

func (s *session) closeFinishedReview() {
	if len(s.pages) == 0 || s.question != nil {
		return
	}
	if r, ok := s.page().(*reviewing); ok && r.finished() {
		s.pages = s.pages[:len(s.pages)-1]
	}
}

func (s *session) paint() error {
	screen := Measure(s.Out)
	foot := s.foot(screen)
	above := screen
	above.Height -= len(foot)
	frame := slices.Concat(s.page().draw(above), foot)
	err := s.tty.write(repaint(s.shown, frame, screen))
	s.shown = frame
	return err
}

// conclude leaves what was done on the screen, and stays for the actions that are under way.
func (s *session) conclude() {
	say := func(l label) {
		lines := &sheet{Screen: Measure(s.Out)}
		lines.wrap(plain(""), l, 0)
		_ = s.tty.write(lines.String())
	}
	for _, line := range s.log {
		say(line)
	}
	if len(s.busy) > 0 {
		say(quiet(fmt.Sprintf("Waiting for %s; Ctrl-C gives up.", view.Count(len(s.busy), "command"))))
	}
	for len(s.busy) > 0 {
		s.finish(<-s.results)
		say(s.latest)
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
