package console

import "testing"

func TestScreenText(t *testing.T) {
	for name, c := range map[string]struct{ output, want string }{
		"colours":              {"\x1b[32mgreen\x1b[0m ✳", "green ✳"},
		"redrawn":              {"first\r\nsecond\x1b[1A\r\x1b[Kthird", "third\nsecond"},
		"title":                {"\x1b]0;✳ Title\aone\x1b]2;✳ Title\x1b\\ two", "one two"},
		"alternate screen":     {"shell\x1b[?1049h\x1b[Hinterface", "interface"},
		"a query to the host":  {"\x1b[c\x1b[6nready", "ready"},
		"an extended keyboard": {"one\x1b[>1u\x1b[?u two", "one two"},
	} {
		s := newScreen(40, 5)
		for _, b := range []byte(c.output) { // a read may end anywhere
			s.draw([]byte{b})
		}
		if got := s.text(); got != c.want {
			t.Errorf("%s: the screen is %q, want %q", name, got, c.want)
		}
		s.close()
	}
}
