package engine

import (
	"context"
	"fmt"
	"path"
	"slices"

	"github.com/faultline/faultline/docker/internal/control"
)

// agentDir keeps the agent and its libraries apart from those of a server's image.
const agentDir = "/faultline/agent"

// Spec says what a container is made of. Its first process is always the agent.
type Spec struct {
	// Image, or an image around Executables, gets the agent copied in. With neither, the image holds only this program.
	Image string
	// Executables are programs of this machine, of which the first is the entrypoint.
	Executables []string
	// OwnEntrypoint makes this program the entrypoint, in an image that also holds the Executables.
	OwnEntrypoint bool
	// Ports are published beside the agent's.
	Ports []int
	// DataDir is a volume.
	DataDir string
	// Restricted takes away the usual capabilities, and the right to write outside DataDir.
	Restricted bool
}

// template is a Spec whose image the engine has.
type template struct {
	Spec
	image   string
	program ImageCommand
	// agentFiles are copied into each container before it starts, and agentCommand starts it.
	agentFiles   []file
	agentCommand []string
}

// prepare takes the files of this program.
func (e *Engine) prepare(ctx context.Context, spec Spec, own []file, status func(string)) (t *template, err error) {
	if slices.Contains(spec.Ports, control.Port) {
		return nil, fmt.Errorf("the port %d is taken by Faultline's agent; give the server another", control.Port)
	}
	t = &template{Spec: spec}
	t.Ports = append([]int{control.Port}, spec.Ports...)
	switch {
	case spec.Image != "":
		t.addAgent(own)
		t.image, t.program, err = e.findOrPull(ctx, spec.Image, status)
	case spec.OwnEntrypoint:
		t.addAgent(own)
		t.program = ImageCommand{Entrypoint: t.agentCommand, Env: []string{LibraryPath}}
		t.image, err = e.wrap(ctx, spec.Executables, t.agentFiles, status)
		t.agentFiles = nil
	case len(spec.Executables) > 0:
		t.addAgent(own)
		t.program = ImageCommand{Entrypoint: []string{wrappedPath(spec.Executables[0])}, Env: []string{LibraryPath}}
		t.image, err = e.wrap(ctx, spec.Executables, nil, status)
	default:
		t.agentCommand = []string{control.Executable}
		t.image, err = e.imageOf(ctx, own, status)
	}
	return t, err
}

func (t *template) addAgent(own []file) {
	for _, f := range own {
		t.agentFiles = append(t.agentFiles, file{name: path.Join(agentDir, path.Base(f.name)), source: f.source})
	}
	program := t.agentFiles[0].name
	t.agentCommand = []string{program}
	if len(own) > 1 {
		// The loader that the program names would be the image's, if it has one.
		loader := t.agentFiles[1].name
		t.agentCommand = []string{loader, "--library-path", agentDir, program}
	}
}
