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

func TestTypingIsToldFromReports(t *testing.T) {
	for input, want := range map[string]bool{
		"a": true, "\x03": true, pasteStart + "text" + pasteEnd: true,
		"\x1b[99;5u": true, "\x1b[100;5:1u": true, "\x1b[27;5;99~": true,
		"\x1b[99;5R": false, "\x1b[I": false, "\x1b[?62;4c": false, "\x1b[?7u": false,
	} {
		if got := isTyping(input); got != want {
			t.Errorf("%q is typing: %v, want %v", input, got, want)
		}
	}
}
