package tests

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/pem"
	"fmt"
	"io"
	"log"
	"math/big"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"time"

	"github.com/rogpeppe/go-internal/testscript"

	"fleetkit/tests/rig"
)

func init() { commands["vendors"] = vendors }

// vendorHosts are those at which the CLIs refresh a login, or ask a model when they have one.
var vendorHosts = []string{"platform.claude.com", "api.anthropic.com", "auth.openai.com", "chatgpt.com"}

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

// serveAsVendors has the script's requests to vendorHosts go to a handler.
func serveAsVendors(ts *testscript.TestScript, handler http.Handler) {
	hosts := httptest.NewUnstartedServer(handler)
	hosts.Config.ErrorLog = log.New(io.Discard, "", 0) // A CLI may try hosts that the certificate is not for.
	authority := filepath.Join(ts.Getenv("WORK"), "authority.pem")
	hosts.TLS = &tls.Config{Certificates: []tls.Certificate{certify(ts, authority)}}
	hosts.StartTLS()
	proxy := httptest.NewServer(tunnelTo(hosts.Listener.Addr().String()))
	ts.Defer(proxy.Close)
	ts.Defer(hosts.Close)
	for name, value := range map[string]string{
		"HTTPS_PROXY": proxy.URL, "NODE_EXTRA_CA_CERTS": authority, "CODEX_CA_CERTIFICATE": authority,
	} {
		ts.Setenv(name, value)
	}
}

// tunnelTo answers every CONNECT with a connection to one address.
func tunnelTo(address string) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) {
		client, _, err := http.NewResponseController(w).Hijack()
		if err != nil {
			return
		}
		defer client.Close()
		host, err := net.Dial("tcp", address)
		if err != nil {
			return
		}
		fmt.Fprint(client, "HTTP/1.1 200 OK\r\n\r\n")
		go func() {
			defer host.Close()
			_, _ = io.Copy(host, client) // Either end may hang up.
		}()
		_, _ = io.Copy(client, host)
	}
}

// certify returns a certificate for vendorHosts, and writes that of its new authority to a file.
func certify(ts *testscript.TestScript, authorityFile string) tls.Certificate {
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	ts.Check(err)
	template := func(serial int64, name string) *x509.Certificate {
		return &x509.Certificate{
			SerialNumber: big.NewInt(serial), Subject: pkix.Name{CommonName: name}, BasicConstraintsValid: true,
			NotBefore: time.Now().Add(-time.Hour), NotAfter: time.Now().Add(time.Hour),
		}
	}
	authority, leaf := template(1, "test authority"), template(2, "test vendor")
	authority.IsCA = true
	authority.KeyUsage = x509.KeyUsageCertSign
	leaf.DNSNames = vendorHosts
	authorityDER, err := x509.CreateCertificate(rand.Reader, authority, authority, key.Public(), key)
	ts.Check(err)
	leafDER, err := x509.CreateCertificate(rand.Reader, leaf, authority, key.Public(), key)
	ts.Check(err)
	ts.Check(os.WriteFile(authorityFile, pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: authorityDER}), 0o644))
	return tls.Certificate{Certificate: [][]byte{leafDER}, PrivateKey: key}
}
