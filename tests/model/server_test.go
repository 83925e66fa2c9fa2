package model

import (
	"io"
	"net/http"
	"slices"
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

func TestGeminiRequestIsLoggedLikeAnyOther(t *testing.T) {
	s, err := Start("usage 7 3 2\nwrite a.txt text", io.Discard)
	if err != nil {
		t.Fatal(err)
	}
	defer s.Close()
	const body = `{"systemInstruction": {"parts": [{"text": "Be brief."}]}, "tools": [{"functionDeclarations": [{"name": "read_file"}]}],
		"generationConfig": {"thinkingConfig": {"thinkingLevel": "HIGH"}},
		"contents": [
			{"role": "user", "parts": [{"text": "<session_context>Today"}, {"text": "Begin."}]},
			{"role": "model", "parts": [{"functionCall": {"name": "read_file", "args": {"file_path":"b.txt"}}}]},
			{"role": "user", "parts": [{"functionResponse": {"name": "read_file", "response": {"output": "the heron"}}}]}]}`
	response, err := http.Post(s.URL+"/v1beta/models/big:streamGenerateContent?alt=sse", "application/json", strings.NewReader(body))
	if err != nil {
		t.Fatal(err)
	}
	defer response.Body.Close()
	got, _ := io.ReadAll(response.Body)
	for _, want := range []string{`"name":"write_file"`, `"promptTokenCount":9`, `"cachedContentTokenCount":2`, `"candidatesTokenCount":3`} {
		if !strings.Contains(string(got), want) {
			t.Errorf("%s is not in %s", want, got)
		}
	}
	logged := s.Requests()[0]
	history := []Message{{"user", "Begin."}, {"assistant", `{"file_path":"b.txt"}`}, {"tool", "the heron"}}
	if logged.Model != "big" || logged.Effort != "high" || !slices.Equal(logged.History, history) || logged.System != "Be brief.\n<session_context>Today" {
		t.Errorf("logged as %+v", logged)
	}
}
