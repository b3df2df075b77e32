package engine

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"net/netip"
	"os"
	"sync"

	"github.com/moby/moby/api/types/container"
	"github.com/moby/moby/api/types/mount"
	"github.com/moby/moby/api/types/network"
	"github.com/moby/moby/client"
	"github.com/testcontainers/testcontainers-go"
	"github.com/testcontainers/testcontainers-go/log"

	"github.com/faultline/faultline/docker/internal/control"
)

// Testcontainers creates networks and containers, and takes its types from
// moby/moby. All other calls to the engine go through docker/docker.

// silenceTestcontainers keeps its log off the terminal. Its start-up banner ignores a provider's own logger.
var silenceTestcontainers = sync.OnceFunc(func() { log.SetDefault(log.NewNoopLogger()) })

// neverPull tells testcontainers that the engine has every image, since the harness has already provided it.
type neverPull struct{ client.APIClient }

func (neverPull) ImageInspect(context.Context, string, ...client.ImageInspectOption) (client.ImageInspectResult, error) {
	return client.ImageInspectResult{}, nil
}

func (g *Group) createNetwork(ctx context.Context) error {
	// Testcontainers takes these only from the environment. Its reaper is an image that would have to be pulled.
	err := errors.Join(os.Setenv("TESTCONTAINERS_RYUK_DISABLED", "true"), os.Setenv("DOCKER_HOST", g.engine.Host()))
	if err != nil {
		return err
	}
	silenceTestcontainers()
	if err := g.engine.Check(ctx); err != nil {
		return fmt.Errorf("the engine no longer answers: %w", err)
	}
	//nolint:staticcheck // Without this it makes a network of its own where there is none called "bridge", and leaves it.
	provider, err := testcontainers.NewDockerProvider(testcontainers.DefaultNetwork(g.Name()))
	if err != nil {
		return err
	}
	// Its own client would go to the engine that ~/.testcontainers.properties names.
	// This one negotiates the API version at its first request.
	api, err := client.New(client.FromEnv, client.WithHost(g.engine.Host()))
	if err != nil {
		return err
	}
	provider.SetClient(neverPull{api})
	//nolint:staticcheck // The replacement can take neither a name nor our client.
	_, err = provider.CreateNetwork(ctx, testcontainers.NetworkRequest{Name: g.Name(), Driver: "bridge", Labels: maps.Clone(g.labels)})
	if err != nil {
		return err
	}
	g.provider = provider
	return nil
}

func (g *Group) request(t *template) testcontainers.ContainerRequest {
	var exposed []string
	bindings := network.PortMap{}
	for _, port := range t.Ports {
		exposed = append(exposed, tcp(port))
		bindings[network.MustParsePort(tcp(port))] = []network.PortBinding{{HostIP: netip.MustParseAddr(loopback)}}
	}
	return testcontainers.ContainerRequest{
		Name:         fmt.Sprint(g.Name(), "-", g.started.Add(1)),
		Image:        t.image,
		Labels:       maps.Clone(g.labels),
		Entrypoint:   t.agentCommand,
		Networks:     []string{g.Name()},
		ExposedPorts: exposed,
		Env: map[string]string{
			control.RoleVariable:  control.AgentRole,
			control.TokenVariable: g.Token,
			"GOMAXPROCS":          "1",
			// A library that an image preloads is meant for its own program.
			"LD_PRELOAD": "",
		},
		ConfigModifier: func(c *container.Config) {
			// Testcontainers has put its prefix for Docker Hub, if one is set, before the name or ID.
			c.Image = t.image
			c.User = "0:0"
			c.Healthcheck = &container.HealthConfig{Test: []string{"NONE"}}
		},
		HostConfigModifier: func(c *container.HostConfig) {
			c.NetworkMode = container.NetworkMode(g.Name())
			c.PortBindings = bindings
			c.Init = new(false)
			c.CapAdd = []string{"NET_ADMIN"}
			if t.Restricted {
				c.CapDrop = []string{"ALL"}
				c.ReadonlyRootfs = true
			}
			c.Mounts = []mount.Mount{{Type: mount.TypeVolume, Target: t.DataDir, VolumeOptions: &mount.VolumeOptions{Labels: g.labels}}}
		},
	}
}
