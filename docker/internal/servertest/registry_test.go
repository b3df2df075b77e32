package servertest

import (
	"archive/tar"
	"bytes"
	"crypto/sha256"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	goruntime "runtime"
	"strings"
	"testing"
)

// serveImage starts a registry on loopback whose one image, "toy", has no shell and no libc.
func serveImage(t *testing.T, toy string) (address string) {
	program, err := os.ReadFile(toy)
	must(t, err)
	var layer bytes.Buffer
	archive := tar.NewWriter(&layer)
	for name, content := range map[string][]byte{"opt/toy": program, "etc/passwd": []byte("keeper:x:123:456::/home/keeper:\n")} {
		must(t, archive.WriteHeader(&tar.Header{Name: name, Mode: 0o755, Size: int64(len(content))}))
		_, err := archive.Write(content)
		must(t, err)
	}
	must(t, archive.Close())

	digest := func(b []byte) string { return fmt.Sprintf("sha256:%x", sha256.Sum256(b)) }
	config := fmt.Appendf(nil, `{"architecture": %q, "os": "linux", "rootfs": {"type": "layers", "diff_ids": [%q]}, "config": {
		"Entrypoint": ["toy", "wrap"], "Cmd": ["stillborn"], "User": "keeper", "WorkingDir": "/srv",
		"Env": ["PATH=/opt", "COLOUR=green", "SIZE=small"], "Labels": {"test": %q}}}`, goruntime.GOARCH, digest(layer.Bytes()), toy)
	const kind = "application/vnd.oci.image"
	manifest := fmt.Appendf(nil, `{"schemaVersion": 2, "mediaType": "%[1]s.manifest.v1+json",
		"config": {"mediaType": "%[1]s.config.v1+json", "digest": %[2]q, "size": %[3]d},
		"layers": [{"mediaType": "%[1]s.layer.v1.tar", "digest": %[4]q, "size": %[5]d}]}`,
		kind, digest(config), len(config), digest(layer.Bytes()), layer.Len())
	files := map[string][]byte{
		"": {}, "toy/manifests/latest": manifest, "toy/manifests/" + digest(manifest): manifest,
		"toy/blobs/" + digest(config): config, "toy/blobs/" + digest(layer.Bytes()): layer.Bytes(),
	}
	registry := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		file, found := files[strings.TrimPrefix(r.URL.Path, "/v2/")]
		if !found {
			http.NotFound(w, r)
			return
		}
		w.Header().Set("Content-Type", kind+".manifest.v1+json")
		w.Header().Set("Content-Length", fmt.Sprint(len(file)))
		_, _ = w.Write(file)
	}))
	t.Cleanup(registry.Close)
	return registry.Listener.Addr().String()
}
