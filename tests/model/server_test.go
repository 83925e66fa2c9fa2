package model

import (
	"io"
	"net/http"
	"strings"
	"testing"
)

func TestConversationsKeepTheirOwnPlace(t *testing.T) {
	s, err := Start("on big otter\nfail server\nsay one\nsay two\non *\nsay other", io.Discard)
	if err != nil {
		t.Fatal(err)
	}
	defer s.Close()
	const opening, later = `{"role":"user","content":"an otter"}`, `,{"role":"assistant","content":"one"},{"role":"user","content":"more"}`
	for i, c := range []struct{ model, messages, want string }{
		{"big", opening, "server_error"},
		{"big", opening, `"one"`},
		{"big", `{"role":"user","content":"another otter"}`, "server_error"},
		{"big", opening + later, `"two"`},
		{"big", opening + later + later, `"two"`},
		{"small", opening, `"other"`},
	} {
		body := `{"stream":true,"tools":[{"name":"read"}],"model":"` + c.model + `","messages":[` + c.messages + `]}`
		response, err := http.Post(s.URL+"/v1/chat/completions", "application/json", strings.NewReader(body))
		if err != nil {
			t.Fatal(err)
		}
		got, _ := io.ReadAll(response.Body)
		response.Body.Close()
		if !strings.Contains(string(got), c.want) {
			t.Errorf("request %d got %s, want %s", i+1, got, c.want)
		}
	}
	if err := s.Script("say hello\nshout hello"); err == nil || !strings.Contains(err.Error(), "line 2") {
		t.Errorf("a bad script gives %v", err)
	}
}
