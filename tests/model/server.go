// Package model is a scripted language model on loopback. One script answers in OpenAI's chat
// completions, Anthropic's Messages, OpenAI's Responses and Gemini's API, so it can drive any agent CLI.
// tests/README.md has the format of scripts.
package model

import (
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"net/http"
	"net/http/httptest"
	"os"
	"slices"
	"strings"
	"sync"
	"time"
)

// Server is a running model.
type Server struct {
	URL string

	http *httptest.Server
	log  io.Writer

	mu       sync.Mutex
	rules    []rule
	places   map[place]map[int]int // how many steps of each rule are spent
	requests []Request
}

// place is a point in a conversation. Going by what a request carries, and not by a count of
// requests, keeps conversations apart even when they open with the same words.
type place struct {
	opening string
	replies int
}

// api is one provider's wire format.
type api struct {
	name   string
	stream func(w *events, r reply)
	whole  func(w http.ResponseWriter, r reply) // nil where no harness asks for a reply in one piece
}

// apis are by the end of a request's path.
var apis = map[string]api{
	"/v1/chat/completions":  {"chat", streamChat, wholeChat},
	"/v1/messages":          {"messages", streamMessages, wholeMessage},
	"/v1/responses":         {"responses", streamResponses, nil},
	"streamGenerateContent": {"gemini", streamGemini, nil},
	"generateContent":       {"gemini", streamGemini, wholeGemini},
}

// Start serves a script. Each request is written to log as a line of JSON.
func Start(script string, log io.Writer) (*Server, error) {
	s := &Server{log: log}
	if err := s.Script(script); err != nil {
		return nil, err
	}
	s.http = httptest.NewServer(s)
	s.URL = s.http.URL
	return s, nil
}

// Script replaces the script. Every conversation starts at the first step of its new rule.
func (s *Server) Script(script string) error {
	rules, err := parse(script)
	if err != nil {
		return err
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.rules, s.places = rules, map[place]map[int]int{}
	return nil
}

// Requests returns what has been asked so far.
func (s *Server) Requests() []Request {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.requests)
}

// Close stops the server, whose port then refuses connections.
func (s *Server) Close() {
	_ = s.http.Config.Close() // also ends replies that hang
	s.http.Close()
}

func (s *Server) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	end := r.URL.Path[strings.LastIndex(r.URL.Path, ":")+1:]
	api, known := apis[end]
	if !known || r.Method != http.MethodPost {
		http.NotFound(w, r)
		return
	}
	req, err := readRequest(api.name, r)
	if err != nil {
		http.Error(w, err.Error(), http.StatusBadRequest)
		return
	}
	step, serial := s.next(req)
	for step.after != "" && r.Context().Err() == nil {
		if _, err := os.Stat(step.after); err == nil {
			break
		}
		time.Sleep(10 * time.Millisecond)
	}
	maps.Copy(w.Header(), step.header)
	answer := newReply(req, step, serial)
	switch {
	case step.verb == "fail":
		fail(w, req, step)
	case !req.stream && step.answers() && api.whole != nil:
		w.Header().Set("Content-Type", "application/json")
		api.whole(w, answer)
	default:
		if step.served != "" {
			w.Header().Set("Openai-Model", step.served)
		}
		w.Header().Set("Content-Type", "text/event-stream")
		api.stream(&events{w: w, r: r, verb: step.verb}, answer)
	}
}

// next chooses a request's step, moves its conversation on, and logs it.
func (s *Server) next(req *Request) (chosen step, serial int) {
	s.mu.Lock()
	defer s.mu.Unlock()
	chosen = plain("fail", fmt.Sprintf("the script has no rule for this request to %s", req.Model))
	chosen.arg = "400"
	if i := slices.IndexFunc(s.rules, func(r rule) bool { return r.matches(req) }); i >= 0 {
		chosen = s.advance(req, i)
	}
	req.Step = strings.TrimSpace(chosen.verb + " " + chosen.arg)
	s.requests = append(s.requests, *req)
	_ = json.NewEncoder(s.log).Encode(req) // a test that reads the log notices what is missing
	return chosen, len(s.requests)
}

func (s *Server) advance(req *Request, rule int) step {
	at, spent := req.place(), map[int]int{}
	for earlier := at; earlier.replies >= 0; earlier.replies-- {
		if known, ok := s.places[earlier]; ok {
			spent = maps.Clone(known)
			break
		}
	}
	chosen := s.rules[rule].step(spent[rule])
	for chosen.verb == "todo" && todoCall(req, "") == nil {
		spent[rule]++
		chosen = s.rules[rule].step(spent[rule])
	}
	if chosen.answers() {
		if len(req.Tools) == 0 && strings.Contains(req.System, "complexity_score") { // gemini's auto is picking a model
			return plain("say", `{"complexity_reasoning": "It is hard.", "complexity_score": 99}`)
		}
		if len(req.Tools) == 0 { // the harness wants a title or a summary, or is trying the model
			return plain("say", "A summary.")
		}
		at.replies++
	}
	spent[rule]++
	s.places[at] = spent
	return chosen
}
