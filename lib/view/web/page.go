package web

import (
	"bytes"
	"cmp"
	"fmt"
	"hash/fnv"
	"html/template"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"sync"

	"fleetkit/lib/view"
)

var templates = sync.OnceValue(func() *template.Template {
	return template.Must(template.New("").Funcs(template.FuncMap{
		"ago": view.Ago, "clock": view.Clock, "cost": view.Cost, "short": view.Short, "plain": view.Plain, "gist": view.Gist,
		"ends": view.Ends, "figure": view.Figure, "join": strings.Join, "count": view.Count, "outcome": view.CheckLabel, "key": key,
	}).ParseFS(files, "templates/*.html"))
})

// key is a short name for a text, fit for an id, a query or a cookie.
func key(text string) string {
	h := fnv.New64a()
	h.Write([]byte(text))
	return strconv.FormatUint(h.Sum64(), 36)
}

// page is what every page has.
type page struct {
	*view.Fleet
	Root, Title string
	Theme       tabs
	Palette     palette

	w http.ResponseWriter
	r *http.Request
}

// live serves a page. A request whose Fleet-Seen header names the state that the browser shows
// waits for a newer one.
func (s *Server) live(build func(*page) (template string, data any)) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		seen, _ := strconv.Atoi(r.Header.Get("Fleet-Seen"))
		f := s.source.Next(r.Context(), seen)
		if r.Context().Err() != nil {
			return
		}
		p := &page{Fleet: f, Root: s.root(), Palette: newPalette(f.Runs), w: w, r: r}
		p.Theme = p.tabs("theme", "Theme", []string{"auto", "light", "dark"})
		name, data := build(p)
		var body bytes.Buffer
		if err := templates().ExecuteTemplate(&body, name, data); err != nil {
			http.Error(w, err.Error(), http.StatusInternalServerError)
			return
		}
		w.Header().Set("Content-Type", "text/html; charset=utf-8")
		if name == "missing.html" {
			w.WriteHeader(http.StatusNotFound)
		}
		_, _ = w.Write(body.Bytes()) // A browser that has left needs no answer.
	}
}

// tabs is a choice between titles.
type tabs struct {
	Name, Label, Chosen string
	Tabs                []tab
}

type tab struct {
	Title, Link string
	Chosen      bool
}

// tabs returns a choice: the one in the address, else the remembered one, else the first. It is
// remembered in a cookie because those, unlike a page's storage, outlast a change of port.
func (p *page) tabs(name, label string, titles []string) tabs {
	t := tabs{Name: name, Label: label, Chosen: titles[0]}
	cookie := "fleet-" + name
	wanted := p.r.URL.Query().Get(name)
	if wanted != "" {
		http.SetCookie(p.w, &http.Cookie{Name: cookie, Value: wanted, Path: "/", MaxAge: 365 * 24 * 3600, HttpOnly: true, SameSite: http.SameSiteStrictMode})
	} else if c, err := p.r.Cookie(cookie); err == nil {
		wanted = c.Value
	}
	for _, title := range titles {
		if key(title) == wanted {
			t.Chosen = title
		}
	}
	for _, title := range titles {
		t.Tabs = append(t.Tabs, tab{cmp.Or(title, "All"), p.link(name, key(title)), title == t.Chosen})
	}
	return t
}

// link returns the address of this page with one thing changed.
func (p *page) link(name string, value any) string {
	query := p.listQuery()
	query.Set(name, fmt.Sprint(value))
	return "?" + query.Encode()
}

// listQuery is the search and the page of the list of runs.
func (p *page) listQuery() url.Values {
	query := url.Values{}
	for _, name := range []string{"q", "page"} {
		if value := p.r.URL.Query().Get(name); value != "" {
			query.Set(name, value)
		}
	}
	return query
}

// RunLink returns the address of a run's page. It carries the place in the list, for ListLink there.
func (p *page) RunLink(key string) string {
	link := url.URL{Path: p.Root + "run/" + key, RawQuery: p.listQuery().Encode()}
	return link.String()
}

// ListLink returns the address of the list of runs, as the reader left it.
func (p *page) ListLink() string {
	link := url.URL{Path: p.Root, RawQuery: p.listQuery().Encode(), Fragment: "runs"}
	return link.String()
}
