package main

import (
	"fmt"
	"runtime"
	"runtime/debug"
)

// release is set by the Makefile, through the linker.
var release string

func version() string {
	if build, ok := debug.ReadBuildInfo(); ok && release == "" {
		return build.Main.Version
	}
	return release
}

func versionLine() string {
	return fmt.Sprintf("halfspan %s (%s, %s/%s)", version(), runtime.Version(), runtime.GOOS, runtime.GOARCH)
}

type versionCommand struct{}

func (versionCommand) Run() error {
	_, err := fmt.Println(versionLine())
	return err
}
