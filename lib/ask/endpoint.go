package ask

import (
	"cmp"
	"errors"
	"fmt"
	"net"
	"net/url"
	"os"
	"strings"
	"time"
)

// canPing reports whether a ping of an endpoint would tell anything. Behind a proxy it would not.
func canPing(endpoint string) bool {
	u, err := url.Parse(endpoint)
	if err != nil || u.Hostname() == "" {
		return false
	}
	if u.Scheme != "http" && u.Scheme != "https" {
		return false
	}
	for _, name := range []string{u.Scheme + "_proxy", "all_proxy"} {
		if os.Getenv(name)+os.Getenv(strings.ToUpper(name)) != "" {
			return u.Hostname() == "localhost" || net.ParseIP(u.Hostname()).IsLoopback()
		}
	}
	return true
}

// ping signals on down if an endpoint does not answer. Any reply will do, even a TLS server
// hanging up on plain text, which spares every binary the start-up time of net/http.
func ping(endpoint string, silence time.Duration, down chan<- struct{}) {
	u, _ := url.Parse(endpoint) // canPing has parsed it
	patience := min(max(silence, 2*time.Second), 10*time.Second)
	conn, err := net.DialTimeout("tcp", net.JoinHostPort(u.Hostname(), cmp.Or(u.Port(), u.Scheme)), patience)
	if err == nil {
		defer conn.Close()
		_ = conn.SetDeadline(time.Now().Add(patience))
		fmt.Fprintf(conn, "HEAD / HTTP/1.0\r\nHost: %s\r\n\r\n", u.Host)
		if _, err := conn.Read(make([]byte, 1)); !errors.Is(err, os.ErrDeadlineExceeded) {
			return
		}
	}
	select {
	case down <- struct{}{}:
	default:
	}
}
