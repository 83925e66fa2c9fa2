package rig

import (
	"encoding/base64"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"
)

// AccessToken makes a dummy that has the prefix of one vendor's tokens and the claims of the
// other's. It ends in "." and the account's name, so a server can tell the accounts apart.
func AccessToken(account string, expiry time.Time) string {
	claims := fmt.Sprintf(`{"exp": %d, "https://api.openai.com/auth": {"chatgpt_account_id": %q, "chatgpt_plan_type": "plus"}}`, expiry.Unix(), account)
	return "sk-ant-oat01-dummy." + base64.RawURLEncoding.EncodeToString([]byte(claims)) + "." + account
}

// Subscribe logs an installed claude or codex in to a dummy subscription, whose requests go to
// the model at url. The login is put in the config directory dir, which is .claude or .codex
// under HOME unless the account is pinned. It returns variables that replace those of Install.
func (c CLI) Subscribe(dir, account, url string) (env []string, err error) {
	expiry := time.Now().Add(240 * time.Hour)
	token := AccessToken(account, expiry)
	var files map[string]string
	switch c.Name {
	case "claude":
		env = []string{"ANTHROPIC_API_KEY="}
		files = map[string]string{
			".claude.json":      c.files[".claude.json"],
			".credentials.json": fmt.Sprintf(claudeLogin, token, expiry.UnixMilli()),
		}
	case "codex":
		config := strings.Replace(codexConfig, `env_key = "MOCK_KEY"`, "requires_openai_auth = true", 1)
		files = map[string]string{
			"config.toml": strings.ReplaceAll(`chatgpt_base_url = "{url}/backend-api"`+"\n"+config, "{url}", url),
			"auth.json":   fmt.Sprintf(codexLogin, token, account, time.Now().UTC().Format(time.RFC3339)),
		}
	default:
		return nil, fmt.Errorf("%s has no dummy subscription", c.Name)
	}
	err = os.MkdirAll(dir, 0o700)
	for name, text := range files {
		err = errors.Join(err, os.WriteFile(filepath.Join(dir, name), []byte(text), 0o600))
	}
	return env, err
}

const claudeLogin = `{"claudeAiOauth": {"accessToken": %q, "refreshToken": "dummy", "expiresAt": %d,
 "scopes": ["user:inference", "user:profile"], "subscriptionType": "max"}}
`

const codexLogin = `{"auth_mode": "chatgpt", "last_refresh": %[3]q,
 "tokens": {"id_token": %[1]q, "access_token": %[1]q, "refresh_token": "dummy", "account_id": %[2]q}}
`
