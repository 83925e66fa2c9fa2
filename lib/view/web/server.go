// Package web serves the view model as pages. The server draws each page whole. The script on a
// page only asks for the next version and merges it into the one on show.
//
// The server listens on loopback only, answers only GET, and needs the token in every address.
// Text from runs reaches a page only through html/template, which escapes it.
package web

import (
	"context"
	"crypto/rand"
	"crypto/subtle"
	"embed"
	"errors"
	"net"
	"net/http"
	"net/netip"
	"net/url"
	"strings"
	"time"

	"fleetkit/lib/fault"
	"fleetkit/lib/view"
)

//go:embed assets templates
var files embed.FS

// Server is a dashboard that has its port.
type Server struct {
	URL string // with the token, which is all that keeps the host's other users out

	source   *view.Source
	listener net.Listener
	token    string
	evidence evidenceCache
}

// Listen takes a port on a loopback address.
func Listen(source *view.Source, address string) (*Server, error) {
	host, _, err := net.SplitHostPort(address)
	if err != nil {
		return nil, fault.Refuse(fault.Usage, "--listen: %v; write it like 127.0.0.1:8080", err)
	}
	if !loopback(host) {
		return nil, fault.Refuse(fault.Usage, "--listen %s is not a loopback address; listen on 127.0.0.1, and from elsewhere use ssh -L", address)
	}
	listener, err := net.Listen("tcp", address)
	if err != nil {
		return nil, fault.Fail(fault.CannotListen, "%v; choose another port, or 0 for any that is free", err)
	}
	s := &Server{source: source, listener: listener, token: rand.Text()}
	s.URL = "http://" + listener.Addr().String() + s.root()
	return s, nil
}

func (s *Server) root() string { return "/" + s.token + "/" }

func loopback(host string) bool {
	addr, _ := netip.ParseAddr(host)
	return addr.IsLoopback() || strings.EqualFold(host, "localhost")
}

// Serve answers requests until ctx ends.
func (s *Server) Serve(ctx context.Context) error {
	mux := http.NewServeMux()
	mux.HandleFunc("GET "+s.root()+"{$}", s.live(s.overview))
	mux.HandleFunc("GET "+s.root()+"run/{key}", s.live(s.run))
	mux.Handle("GET "+s.root()+"assets/{file}", http.StripPrefix(s.root(), http.FileServerFS(files)))
	server := &http.Server{Handler: s.guard(mux), ReadHeaderTimeout: 10 * time.Second}
	defer context.AfterFunc(ctx, func() { server.Close() })()
	if err := server.Serve(s.listener); !errors.Is(err, http.ErrServerClosed) {
		return err
	}
	return nil
}

const policy = "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; " +
	"base-uri 'none'; form-action 'self'; frame-ancestors 'none'"

func (s *Server) guard(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		h := w.Header()
		h.Set("Content-Security-Policy", policy)
		h.Set("Referrer-Policy", "no-referrer")
		h.Set("X-Content-Type-Options", "nosniff")
		h.Set("Cache-Control", "no-store")
		token, _, _ := strings.Cut(strings.TrimPrefix(r.URL.Path, "/"), "/")
		switch {
		// Another host name means that a foreign site has pointed its DNS at this address. The port
		// is not checked, because ssh -L may change it.
		case !loopback((&url.URL{Host: r.Host}).Hostname()):
			http.Error(w, "The dashboard answers only as localhost. From another machine, use ssh -L.", http.StatusForbidden)
		case subtle.ConstantTimeCompare([]byte(token), []byte(s.token)) != 1:
			http.Error(w, "The token is missing or wrong. Open the whole address that control dashboard printed.", http.StatusForbidden)
		default:
			next.ServeHTTP(w, r)
		}
	})
}
