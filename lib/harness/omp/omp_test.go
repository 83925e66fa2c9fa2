package omp_test

import (
	"crypto/rand"
	"crypto/x509"
	"encoding/pem"
	"fmt"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"fleetkit/lib/harness"
	"fleetkit/lib/harness/harnesstest"
	"fleetkit/lib/model"
)

func TestMain(m *testing.M) { harnesstest.Main(m) }

func TestOmpListsALargeCatalog(t *testing.T) {
	harnesstest.WithOptional(t, "omp", func(b *harnesstest.Bench) {
		rows := make([]string, 1500)
		for i := range rows {
			rows[i] = fmt.Sprintf(`{"id": "model-%d", "name": %q}`, i, strings.Repeat("é", 500))
		}
		harnesstest.Write(b, b.Home+"/.omp/agent/models.yml", `{"providers": {"many": {"baseUrl": "`+b.Model.URL+`/v1", "api": "openai-completions", "apiKey": "dummy",
			"models": [`+strings.Join(rows, ", ")+`]}}}`)
		models, err := b.Harness.Models(b.Context())
		if len(models) != len(rows) {
			b.Errorf("it lists %d models: %v", len(models), err)
		}
	})
}

// TestOmpRetriesOnAnthropicAreSeen needs TLS and that provider's name, for which omp has a transport of its own.
func TestOmpRetriesOnAnthropicAreSeen(t *testing.T) {
	harnesstest.WithOptional(t, "omp", func(b *harnesstest.Bench) {
		provider, address := serveTLS(b)
		harnesstest.Write(b, b.Home+"/.omp/agent/models.yml", `{"providers": {"anthropic": {"baseUrl": "`+address+`", "api": "anthropic-messages", "apiKey": "dummy",
			"models": [{"id": "big"}]}}}`)
		firstRetry := func(script string) (retry model.Failure) {
			b.Run(script, harness.Request{Model: "anthropic/big"}, func(c harness.Conversation, e model.Event) {
				if e.Kind == model.Retry && retry.Message == "" {
					retry = *e.Failure
					c.Close()
				}
			})
			return retry
		}

		retry := firstRetry("header Retry-After: 7\nfail overloaded")
		if retry.Status != 529 || retry.RetryAfter.D() != 7*time.Second {
			b.Errorf("the first retry: %+v", retry)
		}
		provider.Close()
		if retry := firstRetry(""); !strings.HasPrefix(retry.Message, "connection error") {
			b.Errorf("the first retry at a closed port: %+v", retry)
		}
	})
}

// serveTLS serves the model as localhost, since omp takes no IP address there, and has omp trust it.
func serveTLS(b *harnesstest.Bench) (server *httptest.Server, address string) {
	server = httptest.NewTLSServer(b.Model)
	b.Cleanup(server.Close)
	template := *server.Certificate()
	template.DNSNames = []string{"localhost"}
	served := &server.TLS.Certificates[0]
	der, err := x509.CreateCertificate(rand.Reader, &template, &template, template.PublicKey, served.PrivateKey)
	harnesstest.Check(b, err)
	served.Certificate = [][]byte{der}
	harnesstest.Write(b, b.Home+"/authority.pem", string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: der})))
	b.Setenv("NODE_EXTRA_CA_CERTS", b.Home+"/authority.pem")
	return server, strings.Replace(server.URL, "127.0.0.1", "localhost", 1)
}
