package lane

import (
	"bytes"
	"context"
	"fmt"
	"strings"
	"testing"

	"fleetkit/lib/fault"
)

// FuzzProtocol puts a shell's noise around a program's output, and cuts the connection anywhere.
// The output must arrive unchanged, and a cut must never pass for an end.
func FuzzProtocol(f *testing.F) {
	f.Add([]byte("{\"id\": \"a\"}\n"), "Welcome!\r\nno line break", uint16(40))
	f.Add(bytes.Repeat([]byte{0, 0xff, '\n'}, chunk), `{"exit": 0}`, uint16(chunk))
	f.Add([]byte("\n"+marker+`{"exit": 0}`+"\n"), "", uint16(0))
	f.Add([]byte{}, "\n"+marker+`{"hello": {"protocol": 9}}`, uint16(3))
	f.Add([]byte("x"), marker+`{"hello": {"protocol": 1}, "start": {"argv": []}}`+"\n", uint16(9))
	f.Fuzz(func(t *testing.T, output []byte, noise string, cut uint16) {
		l := &Lane{set: Set{Notice: func(string, ...any) {}}}
		if strings.Contains(noise, marker) {
			// This is a damaged peer rather than noise. It must not crash either side.
			_, _, _ = l.relay(strings.NewReader(noise), Call{})
			if first, err := newReceiver(strings.NewReader(noise)).next(); err == nil {
				_, _ = first.command(t.Context(), hello{})
			}
			return
		}
		wire := bytes.NewBufferString(noise)
		_ = send(wire, frame{Hello: &hello{Protocol: protocol}})
		wire.WriteString(noise)
		_, _ = stream{w: wire}.Write(output)
		wire.WriteString(noise)
		_ = send(wire, frame{Exit: new(3)})
		short := wire.Bytes()[:int(cut)%(wire.Len()-1)]

		var got bytes.Buffer
		if last, _, err := l.relay(bytes.NewReader(short), Call{Stdout: &got}); err == nil || last.Exit != nil || !bytes.HasPrefix(output, got.Bytes()) {
			t.Errorf("cut after %d bytes: got %q, %+v, %v", len(short), got.Bytes(), last, err)
		}
		got.Reset()
		wire.WriteString(noise)
		if last, _, err := l.relay(wire, Call{Stdout: &got}); err != nil || last.Exit == nil || *last.Exit != 3 || !bytes.Equal(got.Bytes(), output) {
			t.Errorf("got %q, %+v, %v", got.Bytes(), last, err)
		}
	})
}

func TestServeRefuses(t *testing.T) {
	for code, call := range map[fault.Code]frame{
		"version-mismatch": {Hello: &hello{protocol + 1, "9.0"}},
		"bad-call":         {Hello: &hello{Protocol: protocol}, Start: &start{Argv: [][]byte{[]byte("../sh")}}},
	} {
		var in, out bytes.Buffer
		_ = send(&in, call)
		if err := Serve(context.Background(), "", &in, &out); err != nil {
			t.Fatal(err)
		}
		if last, _, _ := new(Lane).relay(&out, Call{}); last.Error == nil || !fault.Is(last.Error, code) {
			t.Errorf("got %+v, want the error %s", last, code)
		}
	}
}

type closeWatch struct {
	bytes.Buffer
	closed bool
}

func (w *closeWatch) Close() error {
	w.closed = true
	return nil
}

// If a cut connection closed its input, a program would take half a message for the whole.
func TestOnlyEndClosesInput(t *testing.T) {
	for _, ended := range []bool{false, true} {
		var in bytes.Buffer
		_ = send(&in, frame{Data: []byte("text"), End: ended})
		var stdin closeWatch
		feed(&stdin, newReceiver(&in))
		if stdin.String() != "text" || stdin.closed != ended {
			t.Errorf("with End %v: got %q, closed %v", ended, stdin.String(), stdin.closed)
		}
	}
}

func TestAnotherReleaseIsNamedOnce(t *testing.T) {
	var notices []string
	l := &Lane{Name: "big", set: Set{Release: "1.0", Notice: func(format string, args ...any) { notices = append(notices, fmt.Sprintf(format, args...)) }}}
	for range 2 {
		var wire bytes.Buffer
		_ = send(&wire, frame{Hello: &hello{protocol, "1.1"}})
		_ = send(&wire, frame{Exit: new(0)})
		if last, _, err := l.relay(&wire, Call{}); err != nil || last.Exit == nil {
			t.Errorf("got %+v, %v", last, err)
		}
	}
	if len(notices) != 1 || !strings.HasPrefix(notices[0], "lane big runs fleetkit 1.1 and this is 1.0") {
		t.Errorf("got the notices %q", notices)
	}
}
