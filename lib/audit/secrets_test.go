package audit

import (
	"slices"
	"strings"
	"testing"
)

func TestSecretName(t *testing.T) {
	for name, want := range map[string]bool{
		".env": true, "web/.env.production": true, "PROD.ENV": true, "deploy/id_ed25519": true, "tls.key": true, ".aws/credentials": true,
		".env-prod": true, ".env_backup": true, ".env~": true, ".envrc": true, ".dev.vars": true, "secrets.txt": true, ".credentials.json": true,
		"client_secret_1.json": true, "terraform.tfstate.backup": true, ".env-sample": false, ".environment": false,
		".env.example": false, "id_rsa.pub": false, "credentials.go": false, "secrets/store.go": false, "environment.ts": false, "cert.pem": false,
	} {
		if secretName(name) != want {
			t.Errorf("%s: want %v", name, want)
		}
	}
}

func TestPrivateKeys(t *testing.T) {
	const begin, end = "-----BEGIN RSA PRIVATE" + " KEY-----", "-----END RSA PRIVATE KEY-----"
	first, last := strings.Repeat("Ab1+", 16), strings.Repeat("Cd2/", 4)+"=="
	for text, isKey := range map[string]bool{
		begin + "\n" + first + "\n" + last + "\n" + end:                                                       true,
		begin + "\r\n" + first + "\r\n" + last + "\r\n" + end:                                                 true,
		`{"key": "` + begin + `\n` + first + `\n` + last + `\n` + end + `"}`:                                  true,
		begin + "\nProc-Type: 4,ENCRYPTED\nDEK-Info: AES-128-CBC,00FF\n\n" + first + "\n" + last + "\n" + end: true,
		`if strings.HasPrefix(text, "` + begin + `") { return errKey }`:                                       false,
		"-----BEGIN CERTIFICATE-----\n" + first + "\n" + last:                                                 false,
	} {
		got := privateKeys([]byte(text))
		if found := slices.Contains(got, first) && slices.Contains(got, last); found != isKey || (!isKey && got != nil) {
			t.Errorf("%q: got %q", text, got)
		}
	}
}

func TestLearnAndRedact(t *testing.T) {
	var known secrets
	distinct := known.learn([]byte("\uFEFFexport API_TOKEN='s3cr3t value'\r\nNODE_ENV=development\r\nDB_PASSWORD=postgres\r\n" +
		"DB=postgres://app:hunter2@db/app\r\nKEY_FILE=/etc/app/key\r\nSID=AC0123456789abcdef012345\r\n"))
	distinct = append(distinct, known.learn([]byte("tok_0123456789\n"))...)
	if want := []string{"s3cr3t value", "AC0123456789abcdef012345", "hunter2", "tok_0123456789"}; !slices.Equal(distinct, want) {
		t.Errorf("got %q, want %q", distinct, want)
	}
	got := known.redact("development uses postgres, with DB_PASSWORD=postgres and hunter2")
	if want := "development uses postgres, with " + withheld + " and " + withheld; got != want {
		t.Errorf("got %q", got)
	}
}
