//go:build !linux

package rig

// Offline does nothing: only Linux has network namespaces.
func Offline() {}
