package folder

import (
	"errors"
	"os"
	"path/filepath"
	"testing"

	"github.com/faultline/faultline/internal/atomicfile"
)

func TestOnlyFaultlinesOwnFilesAreReplaced(t *testing.T) {
	for _, c := range []struct {
		name, text string
		own        bool
	}{
		{"index.html", "<!doctype html>\n<html>\n<body>\n<nav><strong>Faultline</strong></nav>", true},
		{"index.html", "<!doctype html>\n<title>Faultline runs</title><body>Notes on Faultline", false},
		{"summary.md", "# Faultline campaign\n\n**The verdict is pass: 48 runs.**", true},
		{"summary.md", "# Faultline campaign\n\nWhat we plan to run.", false},
		{"junit.xml", "<?xml version=\"1.0\"?>\n<testsuites name=\"faultline\" tests=\"1\">\n<testcase classname=\"campaign\" name=\"is conclusive\">", true},
		{"junit.xml", "<?xml version=\"1.0\"?>\n<testsuites name=\"faultline\" tests=\"1\">\n<testcase classname=\"plan\" name=\"TestPlan\">", false},
		{"history.edn", "{:index 0, :time 0, :type :invoke, :process 5, :f :read, :value nil, :faultline/logged 1}", true},
		{"history.edn", "{:index 0, :time 0, :type :invoke, :process 5, :f :read, :value nil}", false},
		{"lost-vote", "# On commit abc this failed the agreement checker: \"A fork.\"\n", true},
		{"lost-vote.toml", "protocol = \"scp\"\n", false},
		{"latest", "", false},
	} {
		path := filepath.Join(t.TempDir(), c.name)
		must(t, os.WriteFile(path, []byte(c.text), 0o666))
		_, clash := errors.AsType[*ClashError](WriteOwn(path, []byte("new")))
		text, err := os.ReadFile(path)
		must(t, err)
		if clash == c.own || (string(text) == "new") != c.own {
			t.Errorf("%s holding %q: clash is %v, and it now holds %q", c.name, c.text, clash, text)
		}
	}
}

func TestOnlyFaultlinesOwnLinkIsMoved(t *testing.T) {
	for target, own := range map[string]bool{
		"20260102-150405-scp-sim-7":        true,
		"20260102-150405-campaign-2":       true,
		"20260102-150405-backup":           false,
		"releases/20260102-150405-a-sim-1": false,
		"v1.2":                             false,
	} {
		out := t.TempDir()
		must(t, os.Symlink(target, Latest(out)))
		if err := MarkLatest(filepath.Join(out, "run")); (err == nil) != own {
			t.Errorf("a link to %s: got %v", target, err)
		}
	}
}

func TestRemovingARunSparesWhatAUserAdded(t *testing.T) {
	out := t.TempDir()
	for label, file := range map[string]string{"a-sim-1": traceFile, "b-sim-1": "notes.txt", "backup": resultFile} {
		dir, err := Create(out, label)
		must(t, err)
		must(t, atomicfile.Write(filepath.Join(dir, file), []byte("{}")))
		must(t, RemoveRun(dir))
		if _, err := os.Stat(filepath.Join(dir, file)); (err == nil) != (file != traceFile) {
			t.Errorf("%s in %s: got %v", file, label, err)
		}
	}
	if left, _ := os.ReadDir(out); len(left) != 2 {
		t.Errorf("the folders left are %v", left)
	}
}
