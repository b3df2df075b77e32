package engine

import (
	"context"
	"fmt"
	"path"
	"slices"

	"github.com/docker/docker/api/types/container"

	"github.com/faultline/faultline/docker/internal/control"
	"github.com/faultline/faultline/impl/server"
)

// agentDir keeps the agent and its libraries apart from those of a server's image.
const agentDir = "/faultline/agent"

// design is what a container is made of.
type design struct {
	image string
	// added is copied into the container before it starts, and lasts until discard.
	added   []file
	discard func()
	// agent is the command that starts it.
	agent   []string
	ports   []int
	dataDir string
	// sealed takes away the usual capabilities, and the right to write outside dataDir.
	sealed  bool
	program Program
}

// design plans the containers of a server or, given nil, of nodes.
func (e *Engine) design(ctx context.Context, s *server.Server, status func(string)) (*design, error) {
	if s == nil {
		name, err := e.Image(ctx, status)
		return &design{
			image: name, discard: func() {}, agent: []string{control.Executable},
			ports: []int{control.Port}, dataDir: control.DataDir, sealed: true,
		}, err
	}
	if slices.Contains(s.Ports, control.Port) {
		return nil, fmt.Errorf("the port %d is taken by Faultline's agent; give the server another", control.Port)
	}
	d := &design{ports: append([]int{control.Port}, s.Ports...), dataDir: server.DataDir}
	var err error
	if s.Image != "" {
		d.image, d.program, err = e.obtain(ctx, s.Image, status)
	} else if d.image, d.program, err = e.wrap(ctx, s.Executable, status); err != nil {
		err = fmt.Errorf("wrapping the executable %q, which must be a compiled Linux program, into an image: %w", s.Executable, err)
	}
	if err != nil {
		return nil, err
	}
	if d.added, d.discard, err = e.ownFiles(ctx, status); err != nil {
		d.discard()
		return nil, err
	}
	for i := range d.added {
		d.added[i].name = path.Join(agentDir, path.Base(d.added[i].name))
	}
	if d.agent = []string{d.added[0].name}; len(d.added) > 1 {
		// The loader that the program names would be the image's, if it has one.
		d.agent = []string{d.added[1].name, "--library-path", agentDir, d.added[0].name}
	}
	return d, nil
}

func (e *Engine) copyInto(ctx context.Context, id string, files []file) error {
	if len(files) == 0 {
		return nil
	}
	layer := openLayer(files)
	defer func() { _ = layer.Close() }()
	if err := e.client.CopyToContainer(ctx, id, "/", layer, container.CopyToContainerOptions{}); err != nil {
		return fmt.Errorf("copying the agent to %s in the server's container: %w", agentDir, err)
	}
	return nil
}
