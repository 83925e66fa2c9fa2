package git

// Init makes an empty repository of a directory that exists.
func (r Repo) Init() error { return r.run("init", "--quiet", "--template=") }
