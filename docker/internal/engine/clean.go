package engine

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/containerd/errdefs"
	"github.com/docker/docker/api/types/container"
	"github.com/docker/docker/api/types/filters"
	"github.com/docker/docker/api/types/image"
	"github.com/docker/docker/api/types/network"
	"golang.org/x/sync/errgroup"
)

// Removed counts what a clean-up removed.
type Removed struct {
	Containers int `json:"containers"`
	Networks   int `json:"networks"`
	Images     int `json:"images"`
}

// RemoveAbandoned removes the containers and networks of dead owners.
func (e *Engine) RemoveAbandoned(ctx context.Context) (Removed, error) {
	var removed Removed
	owners, err := e.holdings(ctx, ownerLabel)
	for _, h := range owners {
		if !h.abandoned(time.Now()) {
			continue
		}
		if failure := e.remove(ctx, h); failure != nil {
			err = errors.Join(err, failure)
			continue
		}
		removed.Containers += len(h.containers)
		removed.Networks += len(h.networks)
	}
	return removed, err
}

func labelled(label string) filters.Args { return filters.NewArgs(filters.Arg("label", label)) }

// holdings lists, by owner, all that carries the label.
func (e *Engine) holdings(ctx context.Context, label string) (map[string]*holdings, error) {
	owners := map[string]*holdings{}
	ownerOf := func(labels map[string]string, created time.Time) *holdings {
		h := cmp.Or(owners[labels[ownerLabel]], &holdings{labels: labels})
		if owners[labels[ownerLabel]] = h; created.After(h.newest) {
			h.newest = created
		}
		return h
	}
	networks, err := e.client.NetworkList(ctx, network.ListOptions{Filters: labelled(label)})
	if err != nil {
		return nil, fmt.Errorf("listing networks: %w", err)
	}
	for _, n := range networks {
		h := ownerOf(n.Labels, n.Created)
		h.networks = append(h.networks, n.ID)
	}
	containers, err := e.client.ContainerList(ctx, container.ListOptions{All: true, Filters: labelled(label)})
	if err != nil {
		return nil, fmt.Errorf("listing containers: %w", err)
	}
	for _, c := range containers {
		h := ownerOf(c.Labels, time.Unix(c.Created, 0))
		h.containers = append(h.containers, c.ID)
		h.running = h.running || c.State == container.StateRunning || c.State == container.StatePaused
	}
	return owners, nil
}

func (e *Engine) remove(ctx context.Context, h *holdings) error {
	var group errgroup.Group
	group.SetLimit(concurrentCalls)
	for _, id := range h.containers {
		group.Go(func() error {
			return insist(ctx, func() error {
				return e.client.ContainerRemove(ctx, id, container.RemoveOptions{Force: true, RemoveVolumes: true})
			})
		})
	}
	err := group.Wait()
	for _, id := range h.networks {
		err = cmp.Or(err, insist(ctx, func() error { return e.client.NetworkRemove(ctx, id) }))
	}
	if err != nil {
		return fmt.Errorf("removing containers and networks: %w", err)
	}
	return nil
}

// insist repeats a removal, because the engine refuses while a container is
// exiting or another clean-up is at work on it.
func insist(ctx context.Context, remove func() error) (err error) {
	const attempts, pause = 100, 100 * time.Millisecond
	for range attempts {
		if err = remove(); err == nil || errdefs.IsNotFound(err) {
			return nil
		}
		if !errdefs.IsConflict(err) && !errdefs.IsPermissionDenied(err) && !errdefs.IsInternal(err) || ctx.Err() != nil {
			break
		}
		time.Sleep(pause)
	}
	return err
}

// PruneImages removes the node images that no container uses, but for the newest few.
func (e *Engine) PruneImages(ctx context.Context, kept int) (removed int, err error) {
	images, err := e.client.ImageList(ctx, image.ListOptions{Filters: labelled(imageLabel)})
	if err != nil {
		return 0, fmt.Errorf("listing images: %w", err)
	}
	slices.SortFunc(images, func(a, b image.Summary) int { return cmp.Compare(b.Created, a.Created) })
	for _, old := range images[min(kept, len(images)):] {
		// A run that has just built an image is about to use it.
		if time.Since(time.Unix(old.Created, 0)) < time.Minute {
			continue
		}
		// Without force the engine refuses an image that is in use, which is then no leftover.
		if _, err := e.client.ImageRemove(ctx, old.ID, image.RemoveOptions{}); err == nil {
			removed++
		}
	}
	return removed, nil
}
