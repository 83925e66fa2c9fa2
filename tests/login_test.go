package tests

import (
	"fmt"
	"io"
	"net/http"
	"path/filepath"
	"strings"
	"sync/atomic"
	"time"

	"github.com/rogpeppe/go-internal/testscript"

	"fleetkit/tests/rig"
)

func init() { commands["vendors"] = vendors }

// vendors stands in for the vendors' hosts, behind a proxy on loopback that connects to nothing else.
// It takes the refresh token "stale-refresh" once, and passes to the scripted model the requests that
// have the new access token. $STALE and $FRESH are the two access tokens.
func vendors(ts *testscript.TestScript, _ bool, _ []string) {
	stale, fresh := rig.AccessToken("dummy", time.Now().Add(-time.Hour)), rig.AccessToken("dummy", time.Now().Add(240*time.Hour))
	model := server(ts)
	var spent atomic.Bool
	serveAsVendors(ts, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		endpoint := filepath.Base(r.URL.Path)
		switch {
		case endpoint == "token":
			if body, _ := io.ReadAll(r.Body); !strings.Contains(string(body), "stale-refresh") || spent.Swap(true) {
				http.Error(w, `{"error": "invalid_grant"}`, http.StatusBadRequest)
				return
			}
			w.Header().Set("Content-Type", "application/json")
			fmt.Fprintf(w, `{"access_token": %q, "id_token": %[1]q, "refresh_token": "fresh-refresh", "expires_in": 864000, "scope": "user:inference user:profile"}`, fresh)
		case r.Method != http.MethodPost, endpoint != "messages" && endpoint != "responses":
			http.NotFound(w, r)
		case r.Header.Get("Authorization") != "Bearer "+fresh:
			http.Error(w, `{"error": {"type": "authentication_error", "message": "the token has expired"}}`, http.StatusUnauthorized)
		default:
			r.URL.Path = "/v1/" + endpoint
			model.ServeHTTP(w, r)
		}
	}))
	ts.Setenv("STALE", stale)
	ts.Setenv("FRESH", fresh)
}

// serveAsVendors has the script's requests to the vendors' hosts go to a handler.
func serveAsVendors(ts *testscript.TestScript, handler http.Handler) {
	env, stop, err := rig.ServeAsVendors(handler, ts.Getenv("WORK"))
	ts.Check(err)
	ts.Defer(stop)
	for name, value := range env {
		ts.Setenv(name, value)
	}
}
