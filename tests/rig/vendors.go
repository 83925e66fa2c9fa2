package rig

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
	"time"
)

// vendorHosts are those at which the CLIs refresh a login, or ask a model when they have one.
var vendorHosts = []string{"platform.claude.com", "api.anthropic.com", "auth.openai.com", "chatgpt.com"}

// ServeAsVendors has a handler answer for the vendors' hosts, behind a proxy on loopback that connects
// to nothing else. It returns the variables that send a CLI there, and keeps a certificate in dir.
func ServeAsVendors(handler http.Handler, dir string) (env map[string]string, stop func(), err error) {
	authority := filepath.Join(dir, "authority.pem")
	certificate, err := certify(authority)
	if err != nil {
		return nil, nil, err
	}
	hosts := httptest.NewUnstartedServer(handler)
	hosts.Config.ErrorLog = log.New(io.Discard, "", 0) // A CLI may try hosts that the certificate is not for.
	hosts.TLS = &tls.Config{Certificates: []tls.Certificate{certificate}}
	hosts.StartTLS()
	proxy := httptest.NewServer(tunnelTo(hosts.Listener.Addr().String()))
	stop = func() {
		hosts.Close()
		proxy.Close()
	}
	env = map[string]string{"HTTPS_PROXY": proxy.URL, "NODE_EXTRA_CA_CERTS": authority, "CODEX_CA_CERTIFICATE": authority}
	return env, stop, nil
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
func certify(authorityFile string) (tls.Certificate, error) {
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	if err != nil {
		return tls.Certificate{}, err
	}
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
	if err != nil {
		return tls.Certificate{}, err
	}
	leafDER, err := x509.CreateCertificate(rand.Reader, leaf, authority, key.Public(), key)
	if err != nil {
		return tls.Certificate{}, err
	}
	err = os.WriteFile(authorityFile, pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: authorityDER}), 0o644)
	return tls.Certificate{Certificate: [][]byte{leafDER}, PrivateKey: key}, err
}
