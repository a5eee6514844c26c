package cli

import "runtime/debug"

// releaseVersion is set by the linker, for the release archives and the image.
var releaseVersion string

// version names this build. After `go install`, Go's own record has the tag or a pseudo-version
// of the commit, unless the source was not in a Git clone or -buildvcs was off.
func version() string {
	if releaseVersion != "" {
		return releaseVersion
	}
	if info, ok := debug.ReadBuildInfo(); ok && info.Main.Version != "" && info.Main.Version != "(devel)" {
		return info.Main.Version
	}
	return "devel"
}
