// Winnow sorts spikes and curates them in a terminal.
package main

import (
	"os"

	"winnow/ui/cli"
)

// version is set when a release is linked.
var version string

func main() { os.Exit(cli.Main(version)) }
